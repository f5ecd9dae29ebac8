/* A series. format/steps.h deals with its directory, and plan/schedule.h says when a save is due.
 */
#ifndef CAIRN_RUNTIME_SERIES_H
#define CAIRN_RUNTIME_SERIES_H

#include "format/steps.h"
#include "plan/schedule.h"
#include "runtime/context.h"

struct cairn_series {
    cairn_context *context;
    struct options options;
    struct path given; /* as the caller named it */
    struct steps_save next;
    struct buffer steps; /* of int64_t: the last answer of cairn_series_steps */

    struct schedule schedule;
    unsigned signals_seen;     /* at the last question */
    unsigned signals_answered; /* by a save */
    bool stopping;             /* the last answer was to stop */
};

static inline cairn_status series_missing(void)
{
    return error_missing("series");
}

/* Says on rank 0's standard error, whatever the option `log`, that work is about to be lost. */
void series_warn(const cairn_series *series, const char *format, ...) PRINTF_LIKE(2);

#endif
