/* The blocks of some chunks in the order that suits their memory, in batches for lanes to take. */
#ifndef CAIRN_PIPELINE_TASKS_H
#define CAIRN_PIPELINE_TASKS_H

#include "os/pages.h"
#include "plan/blocks.h"

#include <stdatomic.h>

struct task {
    uint64_t address; /* in memory, if the chunk's cells lie among another's; or 0 */
    const struct write_item *item;
    int64_t block;
    const struct view *view; /* that holds the block, once its window is open */
};

/* Stands in for the memory of tensors that are not all there, as in a copy. The origins of their
 * views are then its own marks, and it fills packed memory for a window of blocks at a time. */
struct feed {
    /* Fills the view of each of these tasks that is fed. */
    cairn_status (*fill)(struct feed *feed, const struct task *first, const struct task *end);
    int64_t window;   /* bytes */
    int64_t reserved; /* of the option `buffer`: the window, and what filling it takes */
};

/* Zeroed, it is empty. */
struct tasks {
    struct buffer list;
    struct buffer batches; /* of size_t: the first task of each, and then the end */
    int64_t bytes;
    int64_t batch_size;
    atomic_size_t next_batch;
    size_t window_end; /* a batch */
    struct pages staging;
    struct arena staged_views;
};

cairn_status tasks_list(struct tasks *tasks, const struct write_item *items, size_t count,
                        int64_t batch_size, bool in_order);
/* The lanes that could be kept busy. */
int tasks_lanes(const struct tasks *tasks);
/* Whether there are batches that no window has held. */
bool tasks_remain(const struct tasks *tasks);
/* Lets the next batches be taken. If `feed` is NULL, that is all of them. */
cairn_status tasks_open_window(struct tasks *tasks, struct feed *feed);
/* For any thread. Gives the window's next batch, or false if there is none. */
bool tasks_take(struct tasks *tasks, const struct task **first, const struct task **end);
void tasks_free(struct tasks *tasks);

static inline bool task_is_fed(const struct task *task)
{
    return task->view != task->item->view;
}

#endif
