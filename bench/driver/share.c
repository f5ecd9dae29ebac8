#include "share.h"

#include "job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5 };

/* A run of cells along the last axis. Rows are numbered in row-major order, tensor by tensor. */
typedef struct row {
    int64_t tensor;
    int64_t index[MAX_AXES]; /* of the first cell, in the global tensor */
    unsigned char *memory;
} row;

static int64_t row_length(const share *mine)
{
    return mine->sizes[mine->work->shape.ndim - 1];
}

static size_t row_size(const share *mine)
{
    return (size_t)row_length(mine) * workload_element(mine->work)->size;
}

static int64_t row_count(const share *mine)
{
    return mine->cells ? mine->work->tensors * (mine->cells / row_length(mine)) : 0;
}

static row row_at(const share *mine, int64_t number)
{
    row found = {0};
    int last = mine->work->shape.ndim - 1;
    int64_t offset = mine->halo[last] * mine->strides[last];
    found.index[last] = mine->offsets[last];
    for (int axis = last - 1; axis >= 0; axis--) {
        int64_t local = number % mine->sizes[axis];
        number /= mine->sizes[axis];
        found.index[axis] = mine->offsets[axis] + local;
        offset += (mine->halo[axis] + local) * mine->strides[axis];
    }
    found.tensor = number;
    found.memory = (unsigned char *)share_data(mine, number) + offset;
    return found;
}

/* Copies one row between its place in the share's memory and a packed buffer. */
static void copy_row(const share *mine, const row *at, unsigned char *packed, bool into_memory)
{
    size_t run = workload_element(mine->work)->size;
    size_t stride = (size_t)mine->strides[mine->work->shape.ndim - 1];
    size_t size = row_size(mine);
    if (stride == run)
        run = size;
    for (size_t done = 0, offset = 0; done < size; done += run, offset += stride) {
        if (into_memory)
            memcpy(at->memory + offset, packed + done, run);
        else
            memcpy(packed + done, at->memory + offset, run);
    }
}

static void choose_chunk(share *mine, int split_axis)
{
    const tensor_shape *shape = &mine->work->shape;
    mine->cells = 1;
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t parts = axis == split_axis ? job_ranks() : 1;
        int64_t part = axis == split_axis ? job_rank() : 0;
        int64_t even = shape->sizes[axis] / parts;
        int64_t spare = shape->sizes[axis] % parts;
        mine->offsets[axis] = part * even + (part < spare ? part : spare);
        mine->sizes[axis] = even + (part < spare);
        mine->cells *= mine->sizes[axis];
    }
}

static void lay_out(share *mine)
{
    const workload *work = mine->work;
    int ndim = work->shape.ndim;
    bool interleaved = work->layout == LAYOUT_STRUCTS;
    int64_t element = (int64_t)workload_element(work)->size;
    int64_t span = interleaved ? element * work->tensors : element;
    for (int step = 0; step < ndim; step++) {
        int axis = work->layout == LAYOUT_COLUMN_MAJOR ? step : ndim - 1 - step;
        mine->halo[axis] = work->layout == LAYOUT_HALO;
        mine->extents[axis] = mine->sizes[axis] + 2 * mine->halo[axis];
        mine->strides[axis] = span;
        span *= mine->extents[axis];
    }
    mine->tensor_stride = interleaved && mine->cells ? element : span;
    mine->memory_size = (size_t)(interleaved ? span : span * work->tensors);
}

static void fill(share *mine)
{
    size_t size = row_size(mine);
    int64_t rows = row_count(mine);
    unsigned char *scratch = job_allocate(1, size);
    if (mine->work->content != CONTENT_NOISE)
        mine->expected = job_allocate((size_t)rows, size);
    share_poison(mine);
    for (int64_t number = 0; number < rows; number++) {
        row at = row_at(mine, number);
        unsigned char *packed = mine->expected ? mine->expected + (size_t)number * size : scratch;
        values_row(&mine->source, at.tensor, at.index, row_length(mine), packed);
        copy_row(mine, &at, packed, true);
    }
    free(scratch);
}

share *share_new(const workload *work, int axis)
{
    share *mine = job_allocate(1, sizeof *mine);
    mine->work = work;
    mine->source = values_open(work);
    choose_chunk(mine, axis);
    lay_out(mine);

    mine->keys = job_allocate((size_t)work->tensors, sizeof *mine->keys);
    for (int64_t tensor = 0; tensor < work->tensors; tensor++)
        snprintf(mine->keys[tensor], KEY_SIZE, "tensor%05" PRId64, tensor);
    mine->memory = job_allocate_pages(mine->memory_size);
    fill(mine);
    return mine;
}

void share_free(share *mine)
{
    if (!mine)
        return;
    values_close(&mine->source);
    free(mine->expected);
    free(mine->memory);
    free(mine->keys);
    free(mine);
}

void *share_data(const share *mine, int64_t tensor)
{
    return mine->memory + tensor * mine->tensor_stride;
}

void share_poison(const share *mine)
{
    memset(mine->memory, POISON, mine->memory_size);
}

void share_check(const share *mine, const char *culprit)
{
    size_t size = row_size(mine);
    int64_t rows = row_count(mine);
    unsigned char *loaded = job_allocate(1, size);
    unsigned char *scratch = job_allocate(1, size);
    for (int64_t number = 0; number < rows; number++) {
        row at = row_at(mine, number);
        const unsigned char *expected = scratch;
        if (mine->expected)
            expected = mine->expected + (size_t)number * size;
        else
            values_row(&mine->source, at.tensor, at.index, row_length(mine), scratch);
        copy_row(mine, &at, loaded, false);
        if (memcmp(loaded, expected, size) != 0)
            job_fail("%s loaded a wrong value into row %" PRId64 " of its chunk of \"%s\"", culprit,
                     number % (rows / mine->work->tensors), mine->keys[at.tensor]);
    }
    free(scratch);
    free(loaded);
}
