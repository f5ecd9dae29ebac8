#include "golden_keys.h"

#include <stdio.h>
#include <string.h>

const struct golden_checkpoint golden_checkpoints[GOLDEN_COUNT] = {
    {"plain", "files=rank", "", 3},
    {"planes", "files=node,compression=zstd", "planes.zstd@cairn/1", 1},
    {"stream", "files=rank,extensions=stream.zstd/1", "stream.zstd/1", 3},
    {"chain", "files=rank,compression=zstd,extensions=stream.zstd/1",
     "planes.zstd@cairn/1+stream.zstd/1", 3},
};

struct golden_key golden_key_at(int index)
{
    static const struct golden_key named[] = {
        {"fields/smooth", CAIRN_KIND_TENSOR, CAIRN_U32, 2, {60, 56}, SMOOTH, ROWS},
        {"fields/mixed", CAIRN_KIND_TENSOR, CAIRN_F32, 1, {600}, MIXED, REPLICATED},
        {"fields/columns", CAIRN_KIND_TENSOR, CAIRN_U8, 2, {121, 70}, SMOOTH, COLUMNS},
        {"fields/rows", CAIRN_KIND_TENSOR, CAIRN_U8, 2, {121, 70}, SMOOTH, REPLICATED},
        {"fields/cells", CAIRN_KIND_TENSOR, CAIRN_U16, 1, {260}, NOISE, CELLS},
        {"fields/none", CAIRN_KIND_TENSOR, CAIRN_F64, 2, {0, 3}, NOISE, ROWS},
        {"fields/point", CAIRN_KIND_TENSOR, CAIRN_F64, 0, {0}, NOISE, REPLICATED},
        {"fields/wave32", CAIRN_KIND_TENSOR, CAIRN_F32, 2, {32, 24}, WAVE, REPLICATED},
        {"fields/wave64", CAIRN_KIND_TENSOR, CAIRN_F64, 2, {32, 16}, WAVE, REPLICATED},
        {"mesh/appended", CAIRN_KIND_TENSOR, CAIRN_I32, 2, {9, 2}, NOISE, APPENDED},
        {"mesh/islands", CAIRN_KIND_TENSOR, CAIRN_I32, 2, {9, 2}, GAPS, ISLANDS},
        {"mesh/shared", CAIRN_KIND_TENSOR, CAIRN_I32, 2, {9, 2}, NOISE, SHARED},
        {"weights", CAIRN_KIND_TENSOR, CAIRN_BF16, 1, {2048}, WEIGHTS, REPLICATED},
        {"step", CAIRN_KIND_SCALAR, CAIRN_I64, 0, {0}, NOISE, REPLICATED},
        {"groups[0]/a\\/é", CAIRN_KIND_SCALAR, CAIRN_C128, 0, {0}, NOISE, REPLICATED},
        {"text/short", CAIRN_KIND_STRING, CAIRN_U8, 1, {5}, LETTERS, REPLICATED},
        {"text/long", CAIRN_KIND_STRING, CAIRN_U8, 1, {1025}, LETTERS, REPLICATED},
        {"text/empty", CAIRN_KIND_STRING, CAIRN_U8, 1, {0}, LETTERS, REPLICATED},
        {"blob", CAIRN_KIND_BYTES, CAIRN_U8, 1, {77}, NOISE, REPLICATED},
    };
    const int count = sizeof named / sizeof *named;
    if (index < count)
        return named[index];
    struct golden_key key = {
        "", CAIRN_KIND_TENSOR, (cairn_dtype)(index - count + 1), 2, {5, 3}, NOISE, ROWS};
    snprintf(key.key, sizeof key.key, "dtypes[%d]", index - count + 1);
    return key;
}

/* Smooth down the columns alone, where it crosses many powers of two. */
static uint64_t wave_at(const struct golden_key *key, int64_t i)
{
    const int64_t x = 2 * (i / key->shape[1]) - 31;
    const int64_t column = i % key->shape[1];
    const double wide = (double)(x * x * x * (1 + column * 37 % 11) + column) / 7;
    const float narrow = (float)wide;
    uint64_t bits = 0;
    memcpy(&bits, key->dtype == CAIRN_F64 ? (const void *)&wide : &narrow,
           cairn_dtype_size(key->dtype));
    return bits;
}

static uint64_t number_at(const struct golden_key *key, uint64_t i)
{
    uint64_t noise = (i + 1 + 1000 * (uint64_t)key->dtype) * 0x9e3779b97f4a7c15U;
    noise = (noise ^ noise >> 32) * 0x9e3779b97f4a7c15U;
    noise ^= noise >> 32;
    if (key->pattern == SMOOTH) {
        const uint64_t row = i / (uint64_t)key->shape[1];
        const uint64_t column = i % (uint64_t)key->shape[1];
        return (row * row * row + 7) * (column * column * column + 11);
    }
    if (key->pattern == WAVE)
        return wave_at(key, (int64_t)i);
    if (key->pattern == MIXED) /* bytes that are noise, of four values, mostly 0, and constant */
        return 0x40001000 | (noise & (noise >> 60 ? 0x81ff : 0xff81ff));
    if (key->pattern == WEIGHTS) /* of one scale, but for one */
        return i == 1500 ? 0 : 0x3800 | (noise & 0x83ff);
    if (key->pattern == LETTERS)
        return 'a' + i % 26;
    if (key->pattern == GAPS)
        return i % 6 < 2 ? 0 : noise;
    return key->dtype == CAIRN_BOOL ? noise & 1 : noise;
}

size_t golden_values(const struct golden_key *key, char *values)
{
    size_t size = cairn_dtype_size(key->dtype);
    const size_t width = size < 8 ? size : 8;
    for (int axis = 0; axis < key->ndim; axis++)
        size *= (size_t)key->shape[axis];
    for (size_t i = 0; i * width < size; i++) {
        const uint64_t number = number_at(key, i);
        memcpy(values + i * width, &number, width);
    }
    return size;
}
