/* Counts the allocations of the library and the tests, and fails one on demand. The linker's --wrap
 * sends them here; those of MPI and other shared libraries do not come. */
#ifndef CAIRN_TESTS_ALLOCATIONS_H
#define CAIRN_TESTS_ALLOCATIONS_H

#include <stdbool.h>

long allocations_live(void);
/* The most bytes that were live since the last call, beyond those that were then. */
long allocations_peak(void);
/* Fails the `nth` allocation from now, counting from 1. 0 fails none. */
void allocations_fail(long nth);
/* The same, and every one after it. */
void allocations_fail_from(long nth);
/* How many were asked for since either of those. */
long allocations_made(void);
/* Stops that, and says whether it came to pass. */
bool allocations_recover(void);

#endif
