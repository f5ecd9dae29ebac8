#include "runtime/checkpoint.h"

#include "plan/match.h"
#include "runtime/exchange.h"

struct load_job {
    cairn_checkpoint *checkpoint;
    cairn_context *context;
    const cairn_state *state;
    struct arena arena;
    const struct entry **entries; /* for each item of the state */
    struct read_plan plan;
    struct chain chain;
};

static cairn_status match(struct load_job *job)
{
    const cairn_checkpoint *checkpoint = job->checkpoint;
    const size_t words = checkpoint->metadata->count / 64 + 1;
    uint64_t *used = arena_array(&job->arena, words, sizeof *used);
    job->entries = arena_array(&job->arena, state_count(job->state), sizeof(const struct entry *));
    cairn_status status = used && job->entries ? CAIRN_OK : error_memory();
    if (!status && checkpoint->got)
        memcpy(used, checkpoint->got, words * sizeof *used);
    if (!status)
        status = match_state(checkpoint->metadata, job->state,
                             checkpoint->options.missing == KEYS_IGNORE, job->entries, used);
    if (checkpoint->options.unused == KEYS_IGNORE)
        return status;
    status = comm_combine(&job->context->comm, status, COMBINE_OR, used, words);
    return status ? status : match_all_used(checkpoint->metadata, used);
}

/* A load that needs no block needs no extension either. */
static cairn_status finish_plan(const cairn_checkpoint *checkpoint, struct read_plan *plan,
                                struct chain *chain)
{
    const char *descriptors = reads_count(plan) > 0 ? checkpoint->reader->summary.extensions : "";
    cairn_status status = chain_for_load(&checkpoint->context->registry, descriptors, chain);
    return status ? status : reads_sort(plan);
}

static cairn_status plan_reads(struct load_job *job, cairn_status status)
{
    if (status)
        return status;
    job->plan.metadata = job->checkpoint->metadata;
    job->plan.locate = job->checkpoint->format->locate;
    for (size_t i = 0; !status && i < state_count(job->state); i++)
        if (job->entries[i])
            status = reads_add_item(&job->plan, job->entries[i], state_at(job->state, i));
    job->context->report.bytes = job->plan.bytes;
    return checkpoint_explain(
        job->checkpoint, status ? status : finish_plan(job->checkpoint, &job->plan, &job->chain));
}

static cairn_status read_blocks(struct load_job *job, cairn_status status)
{
    const struct reader_job reading = {
        &job->context->pipeline, &job->checkpoint->options, &job->chain, &job->plan, 0, NULL};
    status = exchange_run(job->context, status, reading);
    return job->context->comm.failure ? status : checkpoint_explain(job->checkpoint, status);
}

/* For an entry whose value the metadata holds. */
static void copy_value(const struct kernels *kernels, const struct entry *entry,
                       const struct state_item *item)
{
    const size_t element_size = cairn_dtype_size(item->dtype);
    int64_t box[BOX_MAX_LENGTH];
    int64_t strides[MAX_NDIM];
    box_of_shape(item->ndim, item->shape, box);
    const struct view value =
        view_packed(item->ndim, box, element_size, (void *)entry->value, strides);
    for (const struct state_chunk *chunk = item->chunks; chunk; chunk = chunk->next)
        if (chunk->view.origin)
            strided_copy(kernels, (struct region){item->ndim, chunk->view.box, element_size},
                         &chunk->view, &value);
}

static cairn_status copy_values(const struct load_job *job, cairn_status status)
{
    for (size_t i = 0; !status && i < state_count(job->state); i++)
        if (job->entries[i] && job->entries[i]->value)
            copy_value(job->context->pipeline.kernels, job->entries[i], state_at(job->state, i));
    return status;
}

static cairn_status load_run(cairn_checkpoint *checkpoint, const cairn_state *state)
{
    struct load_job job = {
        .checkpoint = checkpoint, .context = checkpoint->context, .state = state};
    const int64_t read_before = checkpoint->reader->bytes_read;
    cairn_status status = match(&job);
    status = plan_reads(&job, status);
    status = read_blocks(&job, status);
    status = copy_values(&job, status);
    job.context->report.stored_bytes += checkpoint->reader->bytes_read - read_before;
    reads_free(&job.plan);
    arena_free(&job.arena);
    return operation_end(job.context, status, "load", checkpoint->given.text, &checkpoint->options);
}

cairn_status cairn_read(cairn_checkpoint *checkpoint, cairn_state *state)
{
    if (!checkpoint)
        return checkpoint_missing();
    cairn_status status = operation_begin(checkpoint->context, state_check_load(state),
                                          "cairn_read", checkpoint->identity.text);
    return status ? status : load_run(checkpoint, state);
}

cairn_status cairn_load(cairn_context *context, cairn_state *state, const char *path,
                        const char *options)
{
    cairn_checkpoint checkpoint = {0};
    if (!context)
        return context_missing();
    cairn_status status =
        checkpoint_open(&checkpoint, context, state_check_load(state), "cairn_load", path, options);
    status = comm_agree(&context->comm, status);
    if (!status)
        status = load_run(&checkpoint, state);
    checkpoint_release(&checkpoint);
    return status;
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
    const struct state_item item = {.dtype = entry->dtype, .ndim = list->ndim, .chunks = &chunk};
    struct read_plan plan = {.metadata = checkpoint->metadata,
                             .locate = checkpoint->format->locate};
    struct chain chain;
    const struct reader_job reading = {
        &checkpoint->context->pipeline, &checkpoint->options, &chain, &plan, 0, NULL};
    struct pipeline_tally tally;

    cairn_status status = reads_add_item(&plan, entry, &item);
    if (!status && !*data && !(*data = arena_array(&checkpoint->metadata->arena, size + 1, 1)))
        status = error_memory();
    chunk.view.origin = *data; /* planning needed only to see that there was one */
    if (!status && entry->value)
        memcpy(*data, entry->value, size);
    if (!status)
        status = finish_plan(checkpoint, &plan, &chain);
    if (!status && reads_count(&plan) > 0)
        status = reader_run(&reading, &tally);
    reads_free(&plan);
    return checkpoint_explain(checkpoint, status);
}
