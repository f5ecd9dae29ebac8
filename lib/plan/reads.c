#include "plan/reads.h"

#include "base/sort.h"
#include "plan/tiling.h"

#define POINTER_SIZE sizeof(const struct view *)

struct piece {
    int64_t block;
    const struct view *target;
};

cairn_status reads_add_block(struct read_plan *plan, const struct stored_chunk *chunk,
                             int64_t index)
{
    int64_t box[BOX_MAX_LENGTH];
    const struct read_block block = {
        .chunk = chunk,
        .index = index,
        .file = chunk->file->number,
        .offset = chunk->blocks[index].offset,
        .first_target = plan->targets.size / POINTER_SIZE,
        .plain_size = (uint32_t)storage_block_box(chunk, index, box),
    };
    buffer_put(&plan->blocks, &block, sizeof block);
    return buffer_status(&plan->blocks);
}

/* Lists the blocks of the chunk that meet `part` of it, on `axis` and the axes after it. */
static void list_pieces(const struct stored_chunk *chunk, const int64_t *part, int axis,
                        struct piece piece, struct buffer *pieces)
{
    if (axis >= chunk->ndim || chunk->block_count == 1) {
        buffer_put(pieces, &piece, sizeof piece);
        return;
    }
    const int64_t step = chunk->block_shape[axis];
    const int64_t start = part[axis] - chunk->box[axis];
    const int64_t base = piece.block * divide_up(chunk->box[chunk->ndim + axis], step);
    for (int64_t i = start / step; i <= (start + part[chunk->ndim + axis] - 1) / step; i++)
        list_pieces(chunk, part, axis + 1, (struct piece){base + i, piece.target}, pieces);
}

/* `plan->found` holds the views that meet the chunk. Takes what they receive off `*missing`. */
static cairn_status add_chunk(struct read_plan *plan, const struct stored_chunk *chunk,
                              uint64_t *missing)
{
    const struct view **targets = plan->found.data;
    int64_t part[BOX_MAX_LENGTH];
    buffer_clear(&plan->pieces);
    for (size_t i = 0; i < plan->found.size / POINTER_SIZE; i++) {
        if (!box_intersect(chunk->ndim, chunk->box, targets[i]->box, part))
            continue;
        *missing = tiling_subtract(*missing, chunk->ndim, part);
        list_pieces(chunk, part, 0, (struct piece){0, targets[i]}, &plan->pieces);
    }
    struct piece *pieces = plan->pieces.data;
    size_t count = plan->pieces.size / sizeof *pieces;
    cairn_status status =
        plan->pieces.failed ? error_memory() : sort_records(pieces, count, sizeof *pieces, 0);
    for (size_t i = 0; !status && i < count; i++) {
        if (i == 0 || pieces[i].block != pieces[i - 1].block)
            status = reads_add_block(plan, chunk, pieces[i].block);
        if (!status)
            reads_at(plan, reads_count(plan) - 1)->target_count++;
        buffer_put(&plan->targets, &pieces[i].target, POINTER_SIZE);
    }
    return status ? status : buffer_status(&plan->targets);
}

static bool find_targets(struct read_plan *plan, const int64_t *box)
{
    plan->found.size = 0;
    box_tree_find(&plan->tree, box, &plan->found);
    return plan->found.size > 0;
}

static cairn_status add_page(struct read_plan *plan, const struct entry *entry, size_t number,
                             uint64_t *missing)
{
    struct chunk_list *list = entry->list;
    const struct chunk_page *page = &list->pages[number];
    cairn_status status = metadata_page(plan->metadata, list, number);
    for (size_t i = 0; !status && i < chunk_page_count(list, number); i++) {
        const struct chunk chunk = {box_at(list->ndim, page->boxes, i), page->origins[i]};
        const struct stored_chunk *stored;
        if (!find_targets(plan, chunk.box))
            continue;
        status = plan->locate(plan->metadata->storage, entry, &chunk, &stored);
        if (!status)
            status = add_chunk(plan, stored, missing);
    }
    return status;
}

cairn_status reads_add_item(struct read_plan *plan, const struct entry *entry,
                            const struct state_item *item)
{
    const struct chunk_list *list = entry->list;
    uint64_t missing = 0; /* the weight of the cells that no stored chunk has filled */
    buffer_clear(&plan->wanted);
    for (const struct state_chunk *chunk = item->chunks; chunk; chunk = chunk->next) {
        const struct view *view = &chunk->view;
        if (!view->origin)
            continue;
        buffer_put(&plan->wanted, &view, POINTER_SIZE);
        missing = tiling_add(missing, item->ndim, view->box);
        plan->bytes += box_cells(item->ndim, view->box) * (int64_t)cairn_dtype_size(item->dtype);
    }
    if (plan->wanted.size == 0 || entry->value)
        return buffer_status(&plan->wanted);

    cairn_status status = buffer_status(&plan->wanted);
    if (!status)
        status = box_tree_build(&plan->tree, item->ndim, plan->wanted.data,
                                plan->wanted.size / POINTER_SIZE);
    for (size_t page = 0; !status && page < chunk_list_pages(list); page++)
        if (find_targets(plan, list->pages[page].bounds))
            status = add_page(plan, entry, page, &missing);
    if (!status)
        status = buffer_status(&plan->found);
    if (!status && missing != 0)
        return error_set(CAIRN_ERR_CORRUPT, "the stored chunks of \"%s\" do not tile it",
                         entry->key.text);
    return status;
}

cairn_status reads_sort(struct read_plan *plan)
{
    const size_t size = sizeof(struct read_block);
    bool sorted = true;
    for (size_t i = 1; sorted && i < reads_count(plan); i++) {
        const struct read_block *block = reads_at(plan, i);
        sorted = block[-1].file < block->file ||
                 (block[-1].file == block->file && block[-1].offset <= block->offset);
    }
    if (sorted)
        return CAIRN_OK;
    cairn_status status = sort_records(plan->blocks.data, reads_count(plan), size,
                                       offsetof(struct read_block, offset));
    return status ? status
                  : sort_records(plan->blocks.data, reads_count(plan), size,
                                 offsetof(struct read_block, file));
}

void reads_free(struct read_plan *plan)
{
    buffer_free(&plan->blocks);
    buffer_free(&plan->targets);
    buffer_free(&plan->wanted);
    buffer_free(&plan->found);
    buffer_free(&plan->pieces);
    box_tree_free(&plan->tree);
}
