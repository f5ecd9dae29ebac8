#include "values.h"

#include "files.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const double TURN = 6.283185307179586;
/* The usual standard deviation of a transformer's initial weights. */
static const double WEIGHT_DEVIATION = 0.02;

/* Random bits that depend on the position alone. The multipliers are the fractional parts of the
 * golden ratio and of the square root of 3. */
static uint64_t random_bits(int64_t position)
{
    uint64_t bits = ((uint64_t)position + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xbb67ae8584caa73b);
    bits = (bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 32;
}

/* A Feistel network permutes the numbers below a power of 4, and is applied until it gives one that
 * is in range. */
int64_t values_shuffle(int64_t number, int64_t count, int permutation)
{
    int bits = 1;
    while (INT64_C(1) << 2 * bits < count)
        bits++;
    const int64_t mask = (INT64_C(1) << bits) - 1;
    do {
        for (int64_t round = 0; round < 4; round++) {
            const uint64_t key = random_bits((number & mask) << 8 | permutation << 2 | round);
            number = (number & mask) << bits | ((number >> bits ^ (int64_t)(key >> 1)) & mask);
        }
    } while (number >= count);
    return number;
}

/* The Box-Muller transform. */
static double normal(int64_t position)
{
    uint64_t bits = random_bits(position);
    double radius = ((double)(bits >> 32) + 1) * 0x1p-32;
    double angle = (double)(bits & UINT32_MAX) * 0x1p-32;
    return sqrt(-2 * log(radius)) * cos(TURN * angle);
}

/* Waves and a bump in the unit cube. It has no symmetry or period that repeats a value, which a
 * compressor would find as a match. */
static double smooth(double phase, double x, double y, double z)
{
    double waves = sin(7.1 * x + phase) * cos(5.3 * y + 0.4) * sin(8.9 * z + 0.7);
    double ripple = sin(13.7 * x + 17.3 * y + 11.9 * z + phase);
    double distance = (x - 0.43) * (x - 0.43) + (y - 0.57) * (y - 0.57) + (z - 0.39) * (z - 0.39);
    return waves + 0.25 * ripple + exp(-9 * distance);
}

/* Where a cell lies along the axis `back` places before the last, from 0 to 1. */
static double coordinate(const tensor_shape *shape, const int64_t *index, int back)
{
    int axis = shape->ndim - 1 - back;
    return axis < 0 ? 0 : (double)index[axis] / (double)shape->sizes[axis];
}

static void store(cairn_dtype dtype, double value, unsigned char *element)
{
    float single = (float)value;
    if (dtype == CAIRN_F64) {
        memcpy(element, &value, sizeof value);
    } else if (dtype == CAIRN_F32) {
        memcpy(element, &single, sizeof single);
    } else {
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        uint16_t nearest_bfloat16 = (uint16_t)((bits + 0x8000) >> 16);
        memcpy(element, &nearest_bfloat16, sizeof nearest_bfloat16);
    }
}

static void noise_row(int64_t position, int64_t count, unsigned char *row)
{
    for (int64_t i = 0; i < count; i++, row += sizeof(uint64_t)) {
        uint64_t bits = random_bits(position + i);
        memcpy(row, &bits, sizeof bits);
    }
}

static void weights_row(const workload *work, int64_t position, int64_t count, unsigned char *row)
{
    size_t size = workload_element(work)->size;
    for (int64_t i = 0; i < count; i++, row += size)
        store(work->dtype, WEIGHT_DEVIATION * normal(position + i), row);
}

static void smooth_row(const workload *work, int64_t tensor, const int64_t *index, int64_t count,
                       unsigned char *row)
{
    size_t size = workload_element(work)->size;
    int last = work->shape.ndim - 1;
    double x = coordinate(&work->shape, index, 2);
    double y = coordinate(&work->shape, index, 1);
    for (int64_t i = 0; i < count; i++, row += size) {
        double z = (double)(index[last] + i) / (double)work->shape.sizes[last];
        store(work->dtype, smooth((double)tensor + 0.3, x, y, z), row);
    }
}

values values_open(const workload *work)
{
    return (values){work, work->input ? files_open(work->input) : -1};
}

void values_close(values *source)
{
    if (source->input >= 0)
        close(source->input);
}

void values_row(const values *source, int64_t tensor, const int64_t *index, int64_t count,
                unsigned char *row)
{
    const workload *work = source->work;
    int64_t size = (int64_t)workload_element(work)->size;
    int64_t position = tensor;
    for (int axis = 0; axis < work->shape.ndim; axis++)
        position = position * work->shape.sizes[axis] + index[axis];

    switch (work->content) {
    case CONTENT_NOISE:
        noise_row(position, count, row);
        break;
    case CONTENT_SMOOTH:
        smooth_row(work, tensor, index, count, row);
        break;
    case CONTENT_WEIGHTS:
        weights_row(work, position, count, row);
        break;
    case CONTENT_FILE:
        files_read(source->input, work->input, row, (size_t)(count * size), position * size);
        break;
    }
}
