/* The files of tests/data/golden, read once. */
#ifndef CAIRN_TESTS_FUZZ_GOLDEN_H
#define CAIRN_TESTS_FUZZ_GOLDEN_H

#include "base/text.h"

#include <stdint.h>

enum { GOLDEN_COUNT = 4, GOLDEN_MAX_FILES = 3 };

struct golden {
    uint64_t id;
    struct span manifest;
    struct span data[GOLDEN_MAX_FILES];
    int count; /* of those */
};

/* In the order of their names: chain, plain, planes, stream. */
const struct golden *golden_at(int index);

#endif
