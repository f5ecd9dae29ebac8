#include "plan/cover.h"

#define POINTER_SIZE sizeof(const struct view *)

cairn_status cover_index(struct cover *cover, int ndim, const int64_t *boxes, size_t count)
{
    buffer_clear(&cover->views);
    buffer_clear(&cover->order);
    struct view *views = buffer_extend(&cover->views, count * sizeof *views);
    const struct view **order = buffer_room(&cover->order, count * POINTER_SIZE);
    size_t filled = 0;
    if (!views || !order)
        return error_memory();
    cover->ndim = ndim;
    for (size_t i = 0; i < count; i++) {
        views[i] = (struct view){boxes + 2 * (size_t)ndim * i};
        if (!box_is_empty(ndim, views[i].box))
            order[filled++] = &views[i];
    }
    return box_tree_build(&cover->tree, ndim, order, filled);
}

/* Leaves in `cover->found` the earlier boxes that meet this one. */
static size_t find_earlier(struct cover *cover, const struct view *view)
{
    size_t count = 0;
    cover->found.size = 0;
    if (!box_is_empty(cover->ndim, view->box))
        box_tree_find(&cover->tree, view->box, &cover->found);
    const struct view **found = cover->found.data;
    for (size_t i = 0; i < cover->found.size / POINTER_SIZE; i++)
        if (found[i] < view)
            found[count++] = found[i];
    return count;
}

/* Appends what `box` has outside `taken`: on each axis in turn, the slabs below and above it. */
static void subtract(int ndim, const int64_t *box, const int64_t *taken, struct buffer *out)
{
    int64_t common[BOX_MAX_LENGTH];
    int64_t rest[BOX_MAX_LENGTH];
    if (!box_intersect(ndim, box, taken, common)) {
        buffer_put(out, box, box_size(ndim));
        return;
    }
    memcpy(rest, box, box_size(ndim));
    for (int axis = 0; axis < ndim; axis++) {
        const int64_t cuts[] = {box[axis], common[axis], common[axis] + common[ndim + axis],
                                box[axis] + box[ndim + axis]};
        for (int side = 0; side < 4; side += 2) {
            rest[axis] = cuts[side];
            rest[ndim + axis] = cuts[side + 1] - cuts[side];
            if (rest[ndim + axis] > 0)
                buffer_put(out, rest, box_size(ndim));
        }
        rest[axis] = common[axis];
        rest[ndim + axis] = common[ndim + axis];
    }
}

cairn_status cover_own(struct cover *cover, size_t index, struct buffer *pieces)
{
    const int ndim = cover->ndim;
    const struct view *view = (const struct view *)cover->views.data + index;
    const size_t earlier = find_earlier(cover, view);
    buffer_clear(pieces);
    if (!box_is_empty(ndim, view->box))
        buffer_put(pieces, view->box, box_size(ndim));
    for (size_t i = 0; i < earlier && pieces->size > 0 && !pieces->failed; i++) {
        const struct buffer before = *pieces;
        *pieces = cover->spare;
        cover->spare = before;
        buffer_clear(pieces);
        for (size_t k = 0; k < before.size / box_size(ndim); k++)
            subtract(ndim, box_at(ndim, before.data, k),
                     ((const struct view **)cover->found.data)[i]->box, pieces);
        if (pieces->size > COVER_MAX_PIECES * box_size(ndim))
            return error_set(CAIRN_ERR_LIMIT,
                             "the chunks that overlap %s cut it into more than %d pieces",
                             box_text(ndim, view->box).text, COVER_MAX_PIECES);
    }
    return cover->found.failed ? error_memory() : buffer_status(pieces);
}

void cover_free(struct cover *cover)
{
    buffer_free(&cover->views);
    buffer_free(&cover->order);
    box_tree_free(&cover->tree);
    buffer_free(&cover->found);
    buffer_free(&cover->spare);
}

static cairn_status check_apart(struct cover *cover, size_t count, bool *sound,
                                struct tiling_fault *fault)
{
    const struct view *views = cover->views.data;
    int64_t common[BOX_MAX_LENGTH];
    for (size_t i = 0; *sound && i < count; i++) {
        if (find_earlier(cover, &views[i]) == 0)
            continue;
        const struct view *other = *(const struct view **)cover->found.data;
        *sound = !box_intersect(cover->ndim, other->box, views[i].box, common);
        *fault = (struct tiling_fault){.covers = 2, .boxes = {(size_t)(other - views), i}};
        memcpy(fault->cell, common, (size_t)cover->ndim * sizeof *common);
    }
    return buffer_status(&cover->found);
}

static cairn_status check_filled(struct cover *cover, const int64_t *shape, size_t count,
                                 bool *sound, struct tiling_fault *fault)
{
    struct buffer all = {0};
    struct buffer pieces = {0};
    cairn_status status = CAIRN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        status = cover_own(cover, i, &pieces);
        buffer_put(&all, pieces.data, pieces.size);
    }
    if (!status)
        status = buffer_status(&all);
    if (!status)
        *sound =
            tiling_check(cover->ndim, shape, all.data, all.size / box_size(cover->ndim), fault);
    buffer_free(&all);
    buffer_free(&pieces);
    return status;
}

cairn_status cover_check(int ndim, const int64_t *shape, unsigned flags, const int64_t *boxes,
                         size_t count, bool *sound, struct tiling_fault *fault)
{
    struct cover cover = {0};
    /* Most tensors are tiled, whatever they are allowed, and that is quick to see. */
    *sound = ((flags & CAIRN_SPARSE) && (flags & CAIRN_OVERLAP)) ||
             (!(flags & CAIRN_SPARSE) && tiling_check(ndim, shape, boxes, count, fault));
    if (*sound || !(flags & (CAIRN_SPARSE | CAIRN_OVERLAP)))
        return CAIRN_OK;
    *sound = true;
    cairn_status status = cover_index(&cover, ndim, boxes, count);
    if (!status)
        status = flags & CAIRN_SPARSE ? check_apart(&cover, count, sound, fault)
                                      : check_filled(&cover, shape, count, sound, fault);
    cover_free(&cover);
    return status;
}
