#include "pipeline/wholes.h"

static cairn_status fill(struct feed *feed, const struct task *first, const struct task *end)
{
    const struct kernels *kernels = ((struct wholes *)feed)->kernels;
    int64_t common[BOX_MAX_LENGTH];
    for (const struct task *task = first; task < end; task++) {
        const struct state_item *item = (const struct state_item *)task->item->view->origin;
        for (const struct state_chunk *chunk = task_is_fed(task) ? item->chunks : NULL; chunk;
             chunk = chunk->next)
            if (box_intersect(item->ndim, chunk->view.box, task->view->box, common))
                strided_copy(kernels,
                             (struct region){item->ndim, common, cairn_dtype_size(item->dtype)},
                             task->view, &chunk->view);
    }
    return CAIRN_OK;
}

void wholes_begin(struct wholes *wholes, const struct kernels *kernels,
                  const struct options *options)
{
    wholes->feed = (struct feed){fill, pipeline_block_size(options), pipeline_block_size(options)};
    wholes->kernels = kernels;
}

const struct view *wholes_view(struct wholes *wholes, const struct state_item *item)
{
    struct view *view =
        arena_array(&wholes->arena, 1, sizeof *view + 3 * (size_t)item->ndim * sizeof(int64_t));
    if (!view)
        return NULL;
    int64_t *box = (int64_t *)(view + 1);
    box_of_shape(item->ndim, item->shape, box);
    *view = view_packed(item->ndim, box, cairn_dtype_size(item->dtype), (void *)item,
                        box_at(item->ndim, box, 1));
    return view;
}

void wholes_free(struct wholes *wholes)
{
    arena_free(&wholes->arena);
}
