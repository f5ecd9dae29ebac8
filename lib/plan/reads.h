/* A read plan: the blocks that a rank needs, and the memory that each goes to. */
#ifndef CAIRN_PLAN_READS_H
#define CAIRN_PLAN_READS_H

#include "model/metadata.h"
#include "model/state.h"
#include "model/storage.h"
#include "plan/box_tree.h"

/* Finds where the chunk, which is not empty, is stored. The answer lives as long as `storage`. */
typedef cairn_status locate_fn(void *storage, const struct entry *entry, const struct chunk *chunk,
                               const struct stored_chunk **stored);

struct read_block {
    const struct stored_chunk *chunk;
    int64_t index;
    int64_t file; /* its number, and the offset in it: the order of reading */
    int64_t offset;
    size_t first_target; /* in the plan's targets */
    uint32_t target_count;
    uint32_t plain_size;
    const char *plain; /* once it has been read, until its reader goes on */
};

struct read_plan {
    struct metadata *metadata;
    locate_fn *locate;

    struct buffer blocks;  /* of struct read_block */
    struct buffer targets; /* of const struct view * */
    size_t shared_count;   /* of the first blocks, which other ranks want pieces of */
    int64_t bytes;         /* that the targets receive */

    /* Scratch, kept from key to key. */
    struct buffer wanted, found, pieces;
    struct box_tree tree;
};

/* Adds the blocks that fill the item's chunks from the entry. */
cairn_status reads_add_item(struct read_plan *plan, const struct entry *entry,
                            const struct state_item *item);
/* Adds one block, which is to be checked and goes nowhere. */
cairn_status reads_add_block(struct read_plan *plan, const struct stored_chunk *chunk,
                             int64_t index);
/* Puts the blocks in the order of their files. */
cairn_status reads_sort(struct read_plan *plan);
void reads_free(struct read_plan *plan);

static inline size_t reads_count(const struct read_plan *plan)
{
    return plan->blocks.size / sizeof(struct read_block);
}

static inline struct read_block *reads_at(const struct read_plan *plan, size_t index)
{
    return (struct read_block *)plan->blocks.data + index;
}

static inline const struct view *reads_target(const struct read_plan *plan,
                                              const struct read_block *block, size_t index)
{
    return ((const struct view *const *)plan->targets.data)[block->first_target + index];
}

static inline const struct extent *reads_extent(const struct read_block *block)
{
    return &block->chunk->blocks[block->index];
}

#endif
