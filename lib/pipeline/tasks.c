#include "pipeline/tasks.h"

#include "base/options.h"
#include "base/sort.h"
#include "pipeline/pipeline.h"

/* The fields of an array of structs go block by block in the order of memory, so that the
 * first brings the structs into the cache for the others. A load then finds them in that order. */
static cairn_status list_blocks(struct tasks *tasks, const struct write_item *items, size_t count,
                                bool in_order)
{
    int64_t box[BOX_MAX_LENGTH];
    for (size_t i = 0; i < count; i++) {
        const struct write_item *item = &items[i];
        const struct stored_chunk *chunk = &item->chunk;
        const size_t element_size = cairn_dtype_size(chunk->dtype);
        const bool interleaved = !in_order && blocks_spacing(chunk->ndim, item->view,
                                                             element_size) > (int64_t)element_size;
        for (struct task task = {0, item, 0, item->view};
             task.block < chunk->block_count && !tasks->list.failed; task.block++) {
            if (interleaved) {
                storage_block_box(chunk, task.block, box);
                task.address = (uintptr_t)view_address(item->view, chunk->ndim, box);
            }
            buffer_put(&tasks->list, &task, sizeof task);
        }
    }
    return tasks->list.failed
               ? error_memory()
               : sort_records(tasks->list.data, tasks->list.size / sizeof(struct task),
                              sizeof(struct task), offsetof(struct task, address));
}

static cairn_status list_batches(struct tasks *tasks, int64_t batch_size)
{
    const struct task *list = tasks->list.data;
    const size_t count = tasks->list.size / sizeof *list;
    int64_t box[BOX_MAX_LENGTH];
    int64_t filled = batch_size;
    for (size_t i = 0; i < count; i++) {
        int64_t size = storage_block_box(&list[i].item->chunk, list[i].block, box);
        if (filled + size > batch_size) {
            buffer_put(&tasks->batches, &i, sizeof i);
            filled = 0;
        }
        filled += size;
        tasks->bytes += size;
    }
    buffer_put(&tasks->batches, &count, sizeof count);
    return buffer_status(&tasks->batches);
}

cairn_status tasks_list(struct tasks *tasks, const struct write_item *items, size_t count,
                        int64_t batch_size, bool in_order)
{
    tasks->batch_size = batch_size;
    cairn_status status = list_blocks(tasks, items, count, in_order);
    return status ? status : list_batches(tasks, batch_size);
}

static size_t batch_count(const struct tasks *tasks)
{
    return tasks->batches.size / sizeof(size_t) - 1;
}

int tasks_lanes(const struct tasks *tasks)
{
    return (int)smaller(THREADS_MAX, (int64_t)batch_count(tasks));
}

bool tasks_remain(const struct tasks *tasks)
{
    return tasks->window_end < batch_count(tasks);
}

static cairn_status stage(struct tasks *tasks, struct task *task, int64_t *used)
{
    const struct stored_chunk *chunk = &task->item->chunk;
    struct state_chunk *staged = arena_array(
        &tasks->staged_views, 1, sizeof *staged + 3 * (size_t)chunk->ndim * sizeof(int64_t));
    if (!staged)
        return error_memory();
    int64_t *box = (int64_t *)(staged + 1);
    const int64_t size = storage_block_box(chunk, task->block, box);
    staged->view = strided_view(pipeline_region(chunk, box, false), tasks->staging.data + *used,
                                box_at(chunk->ndim, box, 1));
    staged->view.dtype = chunk->dtype;
    staged->flags = CHUNK_STAGED;
    task->view = &staged->view;
    *used += size;
    return CAIRN_OK;
}

cairn_status tasks_open_window(struct tasks *tasks, struct feed *feed)
{
    const size_t *batches = tasks->batches.data;
    struct task *list = tasks->list.data;
    const size_t first = tasks->window_end;
    tasks->next_batch = first;
    if (!feed) {
        tasks->window_end = batch_count(tasks);
        return CAIRN_OK;
    }
    const int64_t room = smaller(tasks->bytes, larger(feed->window, tasks->batch_size));
    cairn_status status = pages_reserve(&tasks->staging, (size_t)room);
    arena_free(&tasks->staged_views);
    int64_t used = 0;
    do {
        for (size_t i = batches[tasks->window_end]; !status && i < batches[tasks->window_end + 1];
             i++)
            if (list[i].item->kind == CAIRN_KIND_TENSOR)
                status = stage(tasks, &list[i], &used);
        tasks->window_end++;
    } while (tasks_remain(tasks) && used + tasks->batch_size <= room);
    return status ? status
                  : feed->fill(feed, list + batches[first], list + batches[tasks->window_end]);
}

bool tasks_take(struct tasks *tasks, const struct task **first, const struct task **end)
{
    const size_t *batches = tasks->batches.data;
    const size_t batch = tasks->next_batch++;
    if (batch >= tasks->window_end)
        return false;
    *first = (const struct task *)tasks->list.data + batches[batch];
    *end = (const struct task *)tasks->list.data + batches[batch + 1];
    return true;
}

void tasks_free(struct tasks *tasks)
{
    buffer_free(&tasks->list);
    buffer_free(&tasks->batches);
    pages_free(&tasks->staging);
    arena_free(&tasks->staged_views);
}
