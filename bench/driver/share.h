/* One rank's share of a workload: the same chunk of every tensor, in one block of memory. */
#ifndef BENCH_SHARE_H
#define BENCH_SHARE_H

#include "values.h"

#include <stdbool.h>

enum { KEY_SIZE = 32 };

typedef struct share {
    const workload *work;
    int64_t offsets[MAX_AXES];
    int64_t sizes[MAX_AXES];
    int64_t halo[MAX_AXES];
    int64_t extents[MAX_AXES];
    int64_t strides[MAX_AXES]; /* in bytes */
    int64_t tensor_stride;     /* bytes from one tensor's memory to the next one's */
    int64_t cells;             /* in each chunk, without the halo; may be 0 */
    int64_t *rows;             /* in place of offsets[0], if they are shuffled */
    bool is_resplit;
    char (*keys)[KEY_SIZE];
    unsigned char *memory;
    size_t memory_size;
    values source;
    unsigned char *expected; /* the values, packed, if they are slow to make again; or NULL */
} share;

/* Takes the part that this rank saves, or that it loads in a resplit, and fills the memory. */
share *share_new(const workload *work, bool is_resplit);
void share_free(share *mine);

/* The start of a tensor's memory, halo included. */
void *share_data(const share *mine, int64_t tensor);

/* Overwrites all the memory, which also keeps page faults out of the load that follows. */
void share_poison(const share *mine);
/* Ends the job unless every value is right. `culprit` is named in the message. */
void share_check(const share *mine, const char *culprit);

#endif
