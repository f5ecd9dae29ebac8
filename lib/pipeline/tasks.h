/* The blocks of some chunks in the order that suits their memory, in batches for lanes to take. */
#ifndef CAIRN_PIPELINE_TASKS_H
#define CAIRN_PIPELINE_TASKS_H

#include "plan/blocks.h"

#include <stdatomic.h>

struct task {
    uint64_t address; /* in memory, if the chunk's cells lie among another's; or 0 */
    const struct write_item *item;
    int64_t block;
};

/* Zeroed, it is empty. */
struct tasks {
    struct buffer list;
    struct buffer batches; /* of size_t: the first task of each, and then the end */
    int64_t bytes;
    atomic_size_t next_batch;
};

cairn_status tasks_list(struct tasks *tasks, const struct write_item *items, size_t count,
                        int64_t batch_size);
/* The lanes that could be kept busy. */
int tasks_lanes(const struct tasks *tasks);
/* For any thread. Gives the next batch, or false if there is none. */
bool tasks_take(struct tasks *tasks, const struct task **first, const struct task **end);
void tasks_free(struct tasks *tasks);

#endif
