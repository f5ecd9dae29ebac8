/* Runs the rounds. In each, every engine saves to a new path, loads from a cold cache, and has its
 * files removed; the engines take turns to go first. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "settings.h"

typedef struct sample {
    double seconds;       /* from a barrier until the slowest rank is done */
    engine_notes notes;   /* of that rank */
    int64_t stored_bytes; /* of all the checkpoint's files; known on rank 0 */
    int64_t extra_memory; /* the most that any rank's resident size grew, or -1 */
} sample;

typedef struct measurements {
    /* `repeats` of each, or NULL where the engine did not do the operation. */
    sample *samples[MAX_ENGINES][OPERATION_COUNT];
} measurements;

/* Collective. */
measurements measure_all(const settings *chosen);
void measure_free(measurements *taken);

#endif
