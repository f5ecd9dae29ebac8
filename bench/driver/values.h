/* A workload's values, as a function of their global position alone, so that any rank can tell what
 * any split should hold. */
#ifndef BENCH_VALUES_H
#define BENCH_VALUES_H

#include "workload.h"

typedef struct values {
    const workload *work;
    int input; /* the descriptor of the workload's file, or -1 */
} values;

values values_open(const workload *work);
void values_close(values *source);

/* Writes `count` elements of a tensor, from the cell at `index` along the last axis. */
void values_row(const values *source, int64_t tensor, const int64_t *index, int64_t count,
                unsigned char *row);

/* Where one of many random permutations of `count` numbers takes `number`. */
int64_t values_shuffle(int64_t number, int64_t count, int permutation);

#endif
