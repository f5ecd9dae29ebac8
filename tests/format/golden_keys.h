/* What every golden checkpoint holds, and the formulas for its values. The files never change, so
 * neither may this; test_reader.py has the same formulas. */
#ifndef CAIRN_TESTS_GOLDEN_KEYS_H
#define CAIRN_TESTS_GOLDEN_KEYS_H

#include "cairn.h"

enum { GOLDEN_RANKS = 4, GOLDEN_COUNT = 4, GOLDEN_KEYS = 41, GOLDEN_MAX_BYTES = 16384 };

enum golden_pattern { NOISE, SMOOTH, WAVE, MIXED, WEIGHTS, LETTERS, GAPS };

enum golden_cut {
    ROWS,       /* among all ranks but the last, whose chunk is empty */
    CELLS,      /* a chunk for each cell, dealt out to those ranks */
    REPLICATED, /* on all of those */
    COLUMNS,    /* the same, from column-major memory */
    APPENDED,   /* as ROWS, with CAIRN_APPEND */
    ISLANDS,    /* as ROWS, less each chunk's first row, which is left out and taken as zeros */
    SHARED      /* as ROWS, and a row of zeros before each chunk, which loses to the earlier one */
};

struct golden_key {
    char key[32];
    cairn_kind kind;
    cairn_dtype dtype;
    int ndim;
    int64_t shape[2];
    enum golden_pattern pattern;
    enum golden_cut cut;
};

struct golden_checkpoint {
    const char *name;
    const char *options;
    const char *extensions;
    int files;
};

extern const struct golden_checkpoint golden_checkpoints[GOLDEN_COUNT];

struct golden_key golden_key_at(int index);
/* Gives the whole tensor, in row-major order, and returns its bytes. */
size_t golden_values(const struct golden_key *key, char *values);

#endif
