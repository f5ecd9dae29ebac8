#include "runtime/context.h"

#include "format/format.h"
#include "os/directory.h"
#include "os/random.h"
#include "plan/plan.h"
#include "runtime/replicas.h"

/* With files=auto a job has about this many files, or one for each node if that is more. */
enum { AUTOMATIC_FILES = 16 };

/* Rank 0's, which hold for all. */
struct terms {
    struct options options;
    uint64_t id;
};

struct save_job {
    cairn_context *context;
    struct comm *comm;
    const cairn_state *state;
    struct path path;
    struct terms terms;
    struct chain chain;
    struct file_marks own_marks;
    struct format_save save;
    const struct writer_methods *format;
    struct format_writer *writer;
    struct buffer receipts;
};

static bool is_coordinator(const struct save_job *job)
{
    return job->comm->all.rank == 0;
}

static cairn_status check_arguments(struct save_job *job, const char *path, const char *options)
{
    job->terms = (struct terms){job->context->options, random_identifier()};
    cairn_status status = path_clean(path, &job->path);
    if (!status)
        status = options_parse(&job->terms.options, options);
    return status ? status : state_check_save(job->state);
}

/* A descriptor with no version means the newest that a rank has, so ranks could read it
 * differently. */
static cairn_status agree_on_terms(struct save_job *job)
{
    char own[CHAIN_TEXT_SIZE] = "";
    char first[CHAIN_TEXT_SIZE];
    cairn_status status = comm_broadcast_bytes(job->comm, CAIRN_OK, &job->terms, sizeof job->terms);
    if (status)
        return status;
    status = chain_for_save(&job->context->registry, &job->terms.options, &job->chain);
    if (!*job->terms.options.extensions)
        return status;
    if (!status)
        chain_describe(&job->chain, own);
    status = comm_broadcast_bytes(job->comm, status, memcpy(first, own, sizeof own), sizeof first);
    if (!status && !span_alike(span_of(own), span_of(first)))
        return error_set(CAIRN_ERR_ARGUMENT, "the extensions are %s, but on rank 0 they are %s",
                         own, first);
    return status;
}

/* The ranks of a node are dealt into files in runs. The first of a run lends the file its number,
 * and its marks in the node's memory. */
static cairn_status choose_file(struct save_job *job, cairn_status status)
{
    struct comm *comm = job->comm;
    const struct group *node = &comm->node;
    const int64_t wish = job->terms.options.files;
    job->save.file_number = comm->all.rank;
    job->save.marks = &job->own_marks;
    if (comm->failure || wish == FILES_RANK ||
        (wish == FILES_AUTO && comm->all.size <= AUTOMATIC_FILES))
        return status;

    enum { CACHE_LINE = 64 };
    status = comm_node_share(comm, status, (size_t)node->size * CACHE_LINE);
    if (status || !comm->node_memory)
        return status;
    const int64_t files = smaller(
        node->size, wish == FILES_AUTO ? divide_up(AUTOMATIC_FILES, comm->node_count) : wish);
    const int64_t file = node->rank * files / node->size;
    const int64_t first = divide_up(file * node->size, files);
    job->save.file_number = job->context->node_ranks[first];
    job->save.file_shared = divide_up((file + 1) * node->size, files) - first > 1;
    job->save.marks = (struct file_marks *)((char *)comm->node_memory + first * CACHE_LINE);
    if (node->rank == first)
        job->save.marks->reserved = job->save.marks->allocated = 0;
    return CAIRN_OK;
}

static cairn_status plan_afresh(struct save_job *job, cairn_status status)
{
    struct comm *comm = job->comm;
    struct plan_cache *cache = &job->context->cache;
    struct assignment assignment = {0};
    struct buffer plans = {0};
    buffer_put(&plans, cache->local.data, cache->local.size);
    status = comm_gather(comm, status ? status : buffer_status(&plans), &plans, plan_compact);
    if (!status && is_coordinator(job))
        status = plan_global(&plans, comm->all.size, &cache->metadata, &assignment);
    buffer_free(&plans);
    bool any_orders = assignment.orders.size > 0;
    status = comm_agree_any(comm, status, &any_orders);
    if (any_orders) {
        status = comm_broadcast(comm, status, &assignment.replicated);
        status = comm_scatter(comm, status, &assignment.orders);
    }
    if (!status)
        status = duties_plan(job->state, &assignment, &cache->duties);
    assignment_free(&assignment);
    return status;
}

static cairn_status share_plans(struct save_job *job, cairn_status status)
{
    struct plan_cache *cache = &job->context->cache;
    struct buffer local = {0};
    if (!status)
        status = plan_local(job->state, job->comm->all.rank, &local);
    bool changed = status || local.size != cache->local.size ||
                   memcmp(local.data, cache->local.data, local.size) != 0;
    status = comm_agree_any(job->comm, status, &changed);
    job->context->report.plan_cached = !changed;
    if (status || !changed) {
        buffer_free(&local);
        return status;
    }
    plan_cache_clear(cache);
    cache->local = local;
    return plan_afresh(job, status);
}

static cairn_status place_chunks(struct save_job *job, cairn_status status)
{
    cairn_context *context = job->context;
    const struct duty *duty = context->cache.duties.chunks;
    if (status)
        return status;
    job->save.pipeline = &context->pipeline;
    job->save.options = &job->terms.options;
    job->save.chain = &job->chain;
    job->save.path = job->path.text;
    job->save.id = job->terms.id;
    job->format = format_at(job->terms.options.format)->writer;
    if (!(job->writer = job->format->begin(&job->save)))
        return error_memory();
    for (size_t i = 0; !status && i < state_count(job->state); i++) {
        const struct state_item *item = state_at(job->state, i);
        for (const struct state_chunk *chunk = item->chunks; !status && chunk;
             chunk = chunk->next) {
            if (!(duty++)->write)
                continue;
            context->report.bytes +=
                box_cells(item->ndim, chunk->view.box) * (int64_t)cairn_dtype_size(item->dtype);
            status = job->format->place(job->writer, item, &chunk->view);
        }
    }
    operation_phase(context, &context->report.plan_seconds);
    return status;
}

static cairn_status prepare(struct save_job *job, cairn_status status)
{
    if (!status && is_coordinator(job))
        status = job->format->prepare(job->writer);
    status = comm_agree(job->comm, status);
    operation_phase(job->context, &job->context->report.open_seconds);
    return status;
}

static cairn_status write_chunks(struct save_job *job, cairn_status status)
{
    cairn_report *report = &job->context->report;
    struct pipeline_tally tally = {0};
    if (!status)
        status = job->format->write(job->writer, &tally);
    operation_phase(job->context, &report->transfer_seconds);
    operation_tally(job->context, &tally);
    if (!status)
        status = job->format->seal(job->writer, &job->receipts);
    status = comm_gather(job->comm, status, &job->receipts, NULL);
    operation_phase(job->context, &report->sync_seconds);
    return status;
}

static cairn_status commit_or_abandon(struct save_job *job, cairn_status status)
{
    cairn_context *context = job->context;
    if (!status && is_coordinator(job))
        status = job->format->commit(job->writer, &context->cache.metadata, &job->receipts);
    status = operation_end(context, status, "save", job->path.text, &job->terms.options);
    if (!status)
        return CAIRN_OK;
    if (job->writer && is_coordinator(job))
        job->format->abandon(job->writer);
    return comm_settle(job->comm);
}

static cairn_status save_run(struct save_job *job)
{
    cairn_status status = agree_on_terms(job);
    status = choose_file(job, status);
    status = share_plans(job, status);
    status = replicas_check(job->context, status, job->state, &job->terms.options);
    status = place_chunks(job, status);
    status = prepare(job, status);
    status = write_chunks(job, status);
    return commit_or_abandon(job, status);
}

cairn_status cairn_save(cairn_context *context, const cairn_state *state, const char *path,
                        const char *options)
{
    if (!context)
        return context_missing();
    struct save_job job = {.context = context, .comm = &context->comm, .state = state};
    cairn_status status = check_arguments(&job, path, options);
    status = operation_begin(context, status, "cairn_save", job.path.text);
    if (!status)
        status = save_run(&job);
    if (job.writer)
        job.format->end(job.writer);
    buffer_free(&job.receipts);
    if (status)
        plan_cache_clear(&context->cache);
    return status;
}
