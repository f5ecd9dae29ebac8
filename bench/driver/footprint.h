/* The peak resident memory of this process during one operation, as Linux counts it. */
#ifndef BENCH_FOOTPRINT_H
#define BENCH_FOOTPRINT_H

#include <stdint.h>

/* Resets the peak and returns the resident bytes, or -1 where the system cannot. */
int64_t footprint_mark(void);
/* How far the peak rose above a mark, or -1 if that is not known. */
int64_t footprint_peak_since(int64_t mark);

#endif
