/* What every unit test shares: cmocka, seeded random numbers, and checks of a call's outcome. */
#ifndef CAIRN_TESTS_UNIT_H
#define CAIRN_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/checked.h"
#include "cairn.h"

#define TEST(name) static void name(void **unused __attribute__((unused)))
#define NUMBERS(...) ((const int64_t[]){__VA_ARGS__})

#define assert_ok(call) check_outcome(call, CAIRN_OK, "", __FILE__, __LINE__)
/* The call gives the status, and a message that holds the words. */
#define assert_fails(call, status, words) check_outcome(call, status, words, __FILE__, __LINE__)

static inline void check_outcome(cairn_status got, cairn_status wanted, const char *words,
                                 const char *file, int line)
{
    if (got == wanted && strstr(cairn_last_error(), words))
        return;
    print_error("wanted %s \"%s\", got %s \"%s\"\n", cairn_status_name(wanted), words,
                cairn_status_name(got), got ? cairn_last_error() : "");
    _fail(file, line);
    abort(); /* not reached, which cmocka does not tell the analyser */
}

/* Zeroed, and of the very size, so that a sanitizer sees any access past it. */
static inline void *allocate(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);
    if (!memory)
        abort();
    return memory;
}

/* Marsaglia's xorshift, scrambled by a product. Each program sees the same sequence every time. */
static inline uint64_t random_bits(void)
{
    static uint64_t state = 88172645463325252U;
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    return state * 0x2545f4914f6cdd1dU;
}

/* Both ends are included. */
static inline int64_t random_in(int64_t least, int64_t most)
{
    return least + (int64_t)((random_bits() >> 16) % (uint64_t)(most - least + 1));
}

static inline void random_fill(void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (uint8_t)(random_bits() >> 56);
}

/* A box of the shape that is not empty. */
static inline void random_box(int ndim, const int64_t *shape, int64_t *box)
{
    for (int axis = 0; axis < ndim; axis++) {
        box[axis] = random_in(0, shape[axis] - 1);
        box[ndim + axis] = random_in(1, shape[axis] - box[axis]);
    }
}

static inline int64_t product(int count, const int64_t *numbers)
{
    int64_t result = 1;
    for (int i = 0; i < count; i++)
        result *= numbers[i];
    return result;
}

/* The cell that comes at `index` in row-major order. */
static inline void cell_at(int ndim, const int64_t *shape, int64_t index, int64_t *cell)
{
    for (int axis = ndim - 1; axis >= 0; index /= shape[axis--])
        cell[axis] = index % shape[axis];
}

static inline bool holds_cell(int ndim, const int64_t *box, const int64_t *cell)
{
    for (int axis = 0; axis < ndim; axis++)
        if (cell[axis] < box[axis] || cell[axis] >= box[axis] + box[ndim + axis])
            return false;
    return true;
}

#endif
