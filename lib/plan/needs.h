/* The first half of planning a load: the stored chunks that a rank needs, and the views of its
 * memory that each one meets. It takes the Metadata alone; where the chunks lie comes later. */
#ifndef CAIRN_PLAN_NEEDS_H
#define CAIRN_PLAN_NEEDS_H

#include "model/metadata.h"
#include "model/state.h"
#include "model/storage.h"
#include "plan/box_tree.h"

/* Finds where the chunk, which is not empty, is stored. The answer lives as long as `storage`. */
typedef cairn_status locate_fn(void *storage, const struct entry *entry, const struct chunk *chunk,
                               const struct stored_chunk **stored);

struct need {
    const struct entry *entry;
    struct chunk chunk;
    const struct stored_chunk *stored; /* once it has been located */
    size_t first_view;
    size_t view_count;
};

/* Zeroed but for the first two fields, it is empty. */
struct needs {
    struct metadata *metadata;
    locate_fn *locate;

    struct buffer list;  /* of struct need */
    struct buffer views; /* of const struct view * */
    int64_t bytes;       /* that the views receive */

    /* Scratch, kept from key to key. */
    struct buffer wanted;
    struct box_tree tree;
    size_t last_search; /* the first need of the last key that was searched for, and the end */
    size_t last_end;
};

/* Adds the chunks of the entry that fill the item's. */
cairn_status needs_add(struct needs *needs, const struct entry *entry,
                       const struct state_item *item);
void needs_free(struct needs *needs);

static inline size_t needs_count(const struct needs *needs)
{
    return needs->list.size / sizeof(struct need);
}

static inline struct need *needs_at(const struct needs *needs, size_t index)
{
    return (struct need *)needs->list.data + index;
}

static inline const struct view *const *needs_views(const struct needs *needs,
                                                    const struct need *need)
{
    return (const struct view *const *)needs->views.data + need->first_view;
}

#endif
