/* The last of a block's way: from its stored bytes, checked and decoded, to its targets. */
#ifndef CAIRN_PIPELINE_DELIVER_H
#define CAIRN_PIPELINE_DELIVER_H

#include "pipeline/reader.h"

/* `stored` is followed by its padding, and `plain` has room for the block if it is transformed.
 * Sets `block->plain`. After a failure the targets may hold anything. */
cairn_status deliver_block(const struct reader_job *job, struct lane *lane,
                           struct read_block *block, char *stored, char *plain);
/* Reads and delivers the plan's serial blocks, on this thread. */
cairn_status deliver_serial_blocks(const struct reader_job *job);

#endif
