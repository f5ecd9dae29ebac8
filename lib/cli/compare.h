/* Compares the cells of two checkpoints. All ranks go through the same pieces, and in each round
 * each rank reads a run of them from both sides. */
#ifndef CAIRN_CLI_COMPARE_H
#define CAIRN_CLI_COMPARE_H

#include "cli.h"

/* A key that both sides have, with one type and shape. */
struct pairing {
    const cairn_entry *sides[2];
    int64_t different; /* cells */
    int64_t one_sided; /* cells that only one side stores, where it is sparse */
    double largest;    /* difference; infinite where a NaN meets a number */
};

/* Collective. All ranks get the findings. Says why if it fails, as it does if `pairings` is NULL.
 */
bool compare_cells(const struct invocation *invocation, cairn_checkpoint *const sides[2],
                   double tolerance, struct pairing *pairings, size_t count);

#endif
