/* The inner loops, once in portable C and once for AVX2. Both give the same bytes.
 *
 * A "word" is an unsigned number of `width` bytes: 1, 2, 4 or 8. No pointer need be aligned. */
#ifndef CAIRN_CODEC_KERNELS_H
#define CAIRN_CODEC_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_WIDTH = 8, MAX_ORDER = 5, MAX_SHORT_LAG = 16, FOLDED_BITS = 0x87, FOLD_TILE = 64 };

/* `order` times over, each word less the one `lag` before it, which is 0 before the first.
 *
 * Or, if `floating`, each word less the bits of what the `order` floats before it, `lag` apart,
 * extrapolate to. That goes smoothly through the powers of two, where bit patterns have a kink. It
 * is for the second difference alone, with no first, and for words of 4 or 8 bytes. The kernels
 * need the default floating-point environment for it. */
struct difference {
    size_t lag;
    int order;
    bool floating;
};

/* Planes of rows of `size` bytes. Each pair of numbers is for the planes, then for their rows. */
struct row_planes {
    char *to;
    const char *from;
    size_t size;
    int64_t counts[2];
    int64_t to_pitches[2];
    int64_t from_pitches[2];
};

struct kernels {
    const char *name;
    /* XXH3, 64 bits, with no seed. */
    uint64_t (*checksum)(const void *data, size_t size);

    /* Plane k is byte k of each word. */
    void (*split)(const void *words, size_t count, size_t width, uint8_t *const *planes);
    void (*join)(const uint8_t *const *planes, size_t count, size_t width, void *words);

    /* Takes both differences, and zigzags the result. The first lag is at most MAX_SHORT_LAG. */
    void (*subtract)(const void *words, size_t count, size_t width,
                     const struct difference differences[2], void *residuals);
    /* The inverse, in place. */
    void (*accumulate)(void *words, size_t count, size_t width,
                       const struct difference differences[2]);

    /* Keeps the bytes that are not 0, and sets their bits in `bitmap`, lowest first. Returns how
     * many there are. `kept` has room for all `count`. */
    size_t (*squeeze)(const uint8_t *bytes, size_t count, uint8_t *bitmap, uint8_t *kept);
    /* The inverse. Returns how many of `kept` it took, or SIZE_MAX if `available` are too few. */
    size_t (*spread)(const uint8_t *bitmap, const uint8_t *kept, size_t available, uint8_t *bytes,
                     size_t count);

    /* Makes a pair of each two bytes, as codec/folded.h tells, FOLD_TILE at a time. It stops after
     * the first tile that has a miss, and returns where that starts, or `count`. */
    size_t (*fold)(const uint8_t *first, const uint8_t *second, size_t count, uint8_t base,
                   uint8_t *pairs);
    /* The inverse, but for the misses. `first` holds the pairs. */
    void (*unfold)(uint8_t *first, uint8_t *second, size_t count, uint8_t base);

    /* Copies rows of `size` bytes. Where it can, it writes past the cache, which saves reading the
     * lines that are about to be overwritten. Pitches are bytes between rows. */
    void (*stream)(char *to, int64_t to_pitch, const char *from, int64_t from_pitch, int64_t rows,
                   size_t size);
    /* Copies the rows, as `stream` does if asked, and returns their checksum. On one side they lie
     * in order with no gaps, from `packed` on. */
    uint64_t (*copy_and_checksum)(const struct row_planes *rows, const char *packed,
                                  bool streaming);
    /* Word j of row i in `to` becomes word i of row j in `from`. */
    void (*transpose)(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                      int64_t to_rows, int64_t from_rows, size_t width);
};

extern const struct kernels portable_kernels;
/* Only for a processor that has it: see kernels_best. */
extern const struct kernels avx2_kernels;

/* The fastest that this processor can run. */
const struct kernels *kernels_best(void);

#endif
