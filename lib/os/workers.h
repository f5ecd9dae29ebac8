/* Threads that run one function side by side with the caller. They start when first needed, sleep
 * in between, take no signals and never call MPI. */
#ifndef CAIRN_OS_WORKERS_H
#define CAIRN_OS_WORKERS_H

#include "base/error.h"
#include "os/topology.h"

struct workers;

typedef cairn_status workers_fn(void *job, int lane);

/* NULL if memory runs out. The threads will be bound to `processors`. */
struct workers *workers_new(const struct processors *processors);
void workers_free(struct workers *workers);
/* Returns how many of the `lanes` can run: fewer if the system refuses threads, but at least 1. */
int workers_start(struct workers *workers, int lanes);
/* Runs `work` once for each started lane, lane 0 on the calling thread, and waits for all. A
 * failure comes back with its message, as if it had been the caller's. */
cairn_status workers_run(struct workers *workers, int lanes, workers_fn *work, void *job);
/* Whether a lane of the current run has failed, so that the others can stop early. */
bool workers_failing(const struct workers *workers);

#endif
