/* Reads that one rank makes by itself: of a value, or of a window of a copy. */
#include "runtime/checkpoint.h"

#include "pipeline/reader.h"
#include "runtime/background.h"
#include "runtime/records.h"

/* A load that needs no block needs no extension either. */
cairn_status checkpoint_plan_reads(cairn_checkpoint *checkpoint, const struct needs *needs,
                                   struct read_plan *plan, struct chain *chain)
{
    const char *descriptors = needs_count(needs) > 0 && !checkpoint->reader->sources
                                  ? checkpoint->reader->summary.extensions
                                  : "";
    cairn_status status = chain_for_load(&checkpoint->context->registry, descriptors, chain);
    return status ? status : checkpoint_explain(checkpoint, reads_plan(plan, needs));
}

static cairn_status run_alone(cairn_checkpoint *checkpoint, const struct reader_job *reading)
{
    struct pipeline_tally tally;
    cairn_status status = reader_run(reading, &tally);
    return records_check(NULL, status, checkpoint->reader, reading->plan);
}

cairn_status checkpoint_read_needs(cairn_checkpoint *checkpoint, const struct needs *needs,
                                   struct pipeline *pipeline, size_t reserved)
{
    struct read_plan plan = {0};
    struct chain chain;
    cairn_status status = checkpoint_plan_reads(checkpoint, needs, &plan, &chain);
    if (!status)
        status = run_alone(checkpoint, &(struct reader_job){pipeline, &checkpoint->options, &chain,
                                                            &plan, reserved});
    reads_free(&plan);
    return checkpoint_confirm(checkpoint, status);
}

static cairn_status read_alone(cairn_checkpoint *checkpoint, const struct chain *chain,
                               struct read_plan *plan)
{
    struct pipeline *usual = &checkpoint->context->pipeline;
    struct pipeline spare = {0};
    const bool busy = background_under_way(checkpoint->context);
    const struct reader_job reading = {busy ? &spare : usual, &checkpoint->options, chain, plan};
    cairn_status status = busy ? pipeline_init(&spare, &(struct processors){0}, 1) : CAIRN_OK;
    spare.files = usual->files;
    if (!status) /* a stream would pass by what is yet to be read */
        status = checkpoint_spool(checkpoint, NULL);
    if (!status)
        status = run_alone(checkpoint, &reading);
    pipeline_free(&spare);
    return status ? status : checkpoint_confirm(checkpoint, CAIRN_OK);
}

cairn_status checkpoint_read_entry(cairn_checkpoint *checkpoint, const struct entry *entry,
                                   void **data)
{
    const struct chunk_list *list = entry->list;
    int64_t box[BOX_MAX_LENGTH];
    int64_t strides[MAX_NDIM];
    const size_t size = (size_t)entry_bytes(entry);
    box_of_shape(list->ndim, list->shape, box);
    struct state_chunk chunk = {NULL, view_packed(list->ndim, box, cairn_dtype_size(entry->dtype),
                                                  size ? box : NULL, strides)};
    chunk.view.dtype = entry->dtype;
    const struct state_item item = {.dtype = entry->dtype, .ndim = list->ndim, .chunks = &chunk};
    struct needs needs = {checkpoint->metadata, checkpoint->format->locate};
    struct read_plan plan = {0};
    struct chain chain;

    cairn_status status = needs_add(&needs, entry, &item);
    if (!status)
        status = checkpoint_plan_reads(checkpoint, &needs, &plan, &chain);
    if (!status && !*data && !(*data = arena_array(&checkpoint->metadata->arena, size + 1, 1)))
        status = error_memory();
    chunk.view.origin = *data; /* planning needed only to see that there was one */
    if (!status && entry->value)
        memcpy(*data, entry->value, size);
    if (!status && reads_count(&plan) + reads_serial_count(&plan) > 0)
        status = read_alone(checkpoint, &chain, &plan);
    reads_free(&plan);
    needs_free(&needs);
    return checkpoint_explain(checkpoint, status);
}
