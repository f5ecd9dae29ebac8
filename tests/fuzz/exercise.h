/* Does to a checkpoint all that a program might, through the public calls, and checks that their
 * answers agree with each other. */
#ifndef CAIRN_TESTS_EXERCISE_H
#define CAIRN_TESTS_EXERCISE_H

#include "base/cursor.h"
#include "cairn.h"

/* Where targets put their checkpoint in memory_files. */
#define CHECKPOINT "/checkpoint"

/* Of one process, on memory_files. */
cairn_context *exercise_context(void);
/* Fails if the status blames the machine. A small input is never the cause of that. */
cairn_status not_our_fault(cairn_status status);

/* Looks at some of its entries, reads them, verifies it, and copies it. Returns whether it is
 * sound. */
bool exercise(cairn_checkpoint *checkpoint);
/* The copy alone: to a stream, which has to be sound if it was written. */
void exercise_copy(cairn_checkpoint *checkpoint);
/* Examines CHECKPOINT as a series would, exercises it, and clears the files. */
bool exercise_files(void);

/* `source` is a cursor. Its reads are short, as a pipe's are. */
cairn_read_fn pipe_read;

#endif
