/* A context, and the start and end that all of its operations share.
 *
 * This folder alone decides when ranks talk. Every rank takes every step of an operation, even
 * after a failure of its own: `status` travels along, and each step that talks starts by agreeing
 * on it. */
#ifndef CAIRN_RUNTIME_CONTEXT_H
#define CAIRN_RUNTIME_CONTEXT_H

#include "comm/comm.h"
#include "pipeline/pipeline.h"
#include "plan/duties.h"

/* The last save's plan. It holds no pointers, strides or values, and any failure empties it. */
struct plan_cache {
    struct buffer local; /* empty if the cache is */
    struct duties duties;
    struct metadata metadata; /* on rank 0 */
};

struct cairn_context {
    struct comm comm;
    struct options options;
    struct registry registry;
    struct pipeline pipeline;
    struct plan_cache cache;
    struct background *background; /* made for the first background save */
    cairn_progress_fn *progress;   /* or NULL */
    void *progress_user;
    double created;
    double longest_save;
    int *node_ranks;     /* the ranks of this node */
    cairn_report report; /* its operation is NULL unless that succeeded */
    double started;
    double phase_started;
};

/* For a NULL context. The message keeps the reason why cairn_init gave none. */
cairn_status context_missing(void);

void plan_cache_clear(struct plan_cache *cache);

/* Meets the other ranks, as comm_begin does, and then finishes a background save. */
cairn_status operation_meet(cairn_context *context, cairn_status status, const char *call,
                            const char *path);
/* The same, and starts the clock and a new report. */
cairn_status operation_begin(cairn_context *context, cairn_status status, const char *call,
                             const char *path);
/* Adds the time since the last phase ended to `*phase`, a field of the report. */
void operation_phase(cairn_context *context, double *phase);
void operation_tally(cairn_report *report, const struct pipeline_tally *tally);
/* Agrees on the outcome, and on success completes the report from this rank's figures and logs it.
 */
cairn_status operation_end(cairn_context *context, cairn_status status, const char *operation,
                           const char *path, const struct options *options);

#endif
