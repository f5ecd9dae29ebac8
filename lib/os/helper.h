/* A thread that does one job at a time while its owner goes on. Like the workers, it takes no
 * signals and never calls MPI. */
#ifndef CAIRN_OS_HELPER_H
#define CAIRN_OS_HELPER_H

#include "base/error.h"
#include "os/topology.h"

struct helper;

typedef cairn_status helper_fn(void *job);

/* NULL if the system refuses the memory or the thread. It will be bound to `processors`. */
struct helper *helper_new(const struct processors *processors);
/* It must be idle, or NULL. */
void helper_free(struct helper *helper);
void helper_start(struct helper *helper, helper_fn *work, void *job);
/* Recalls the job, and waits for its end. A failure comes back with its message. */
cairn_status helper_finish(struct helper *helper);
/* For the job, between two looks at something. Returns false, at once, if it has been recalled. */
bool helper_nap(struct helper *helper, double seconds);

#endif
