/* Copies a float64 chunk between its memory and a packed buffer, as a program does for a library
 * that is slow at strides. */
#ifndef BENCH_PACKING_H
#define BENCH_PACKING_H

#include "engine.h"

/* Shuffled rows are packed in the order of their indices. */
typedef struct packing {
    double *values;
    int64_t *sorted_rows;
    int64_t *positions; /* of those, in memory */
} packing;

/* Finds the room, faults it in and sorts the rows, none of which is timed. Packs if the option
 * `pack` is 1, or if the memory holds structs. */
void packing_start(engine_call *call);
void packing_stop(engine_call *call);
/* Each tensor's values follow those of the one before. These do nothing if it does not pack. */
void packing_gather(const engine_call *call);
void packing_scatter(const engine_call *call);

static inline void *packing_data(const engine_call *call, int64_t tensor)
{
    return call->packed ? call->packed->values + tensor * call->mine->cells
                        : share_data(call->mine, tensor);
}

#endif
