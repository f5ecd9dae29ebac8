/* An I/O table that passes calls on to the real one, counts them, and fails those it is told to.
 * It neither syncs nor pauses, so tests of many rounds stay quick. */
#ifndef CAIRN_TESTS_FAULTS_H
#define CAIRN_TESTS_FAULTS_H

#include "support/harness.h"

#include <errno.h>
#include <stdatomic.h>

enum call {
    CALL_OPEN = 1 << 0,
    CALL_OPEN_DIRECT = 1 << 1,
    CALL_CLOSE = 1 << 2,
    CALL_READ = 1 << 3,
    CALL_WRITE = 1 << 4,
    CALL_SYNC = 1 << 5,
    CALL_STAT = 1 << 6,
    CALL_MAKE_DIRECTORY = 1 << 7,
    CALL_REMOVE = 1 << 8,
    CALL_LIST = 1 << 9,
    CALL_RENAME = 1 << 10,
    CALL_ANY = (1 << 11) - 1
};

enum { ALWAYS = 1 << 30 };

struct fault {
    int calls;        /* a set of enum call */
    const char *path; /* only those on a path that contains this; NULL for all */
    int error;
    long after; /* so many of them succeed first */
    long times;

    bool holds;        /* the calls do not fail, but wait for faults_let_go */
    bool performed;    /* a rename that reports the error takes place all the same */
    bool no_queue;     /* io_uring is refused */
    bool no_advice;    /* and so are fallocate and its kind */
    size_t most_bytes; /* that a read or a write moves; 0 for no limit */
};

/* Since the last call of faults_set. */
struct observations {
    atomic_long matches;
    atomic_long failures;
    atomic_long bytes_read;
    atomic_long bytes_written;
    atomic_long syncs;
    atomic_long renames;
    atomic_long commits; /* renames to a manifest */
    double paused;       /* seconds */
};

extern struct observations observed;

void faults_install(cairn_context *target);
void faults_set(struct fault next);
/* The fault on one rank, and none on the others. */
void faults_set_on(int victim, struct fault next);
void faults_clear(void);
void faults_let_go(void);
/* Descriptors that were opened through the table and not closed. */
long faults_open_files(void);

#endif
