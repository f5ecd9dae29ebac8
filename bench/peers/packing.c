#include "packing.h"

#include "job.h"

#include <stdlib.h>
#include <string.h>

static void sort_rows(const share *mine, packing *packed)
{
    const int64_t total = mine->work->shape.sizes[0];
    int64_t *held = job_allocate((size_t)total, sizeof *held); /* a position, counted from 1 */
    packed->sorted_rows = job_allocate((size_t)mine->cells, sizeof *held);
    packed->positions = job_allocate((size_t)mine->cells, sizeof *held);
    for (int64_t i = 0; i < mine->cells; i++)
        held[mine->rows[i]] = i + 1;
    for (int64_t row = 0, count = 0; row < total; row++) {
        if (held[row]) {
            packed->sorted_rows[count] = row;
            packed->positions[count++] = held[row] - 1;
        }
    }
    free(held);
}

void packing_start(engine_call *call)
{
    const share *mine = call->mine;
    const size_t size = (size_t)(mine->cells * mine->work->tensors) * sizeof(double);
    if (!engine_option(call, "pack", 0) && mine->work->layout != LAYOUT_STRUCTS)
        return;
    call->packed = job_allocate(1, sizeof *call->packed);
    call->packed->values = memset(job_allocate_pages(size), 1, size);
    if (mine->rows)
        sort_rows(mine, call->packed);
}

void packing_stop(engine_call *call)
{
    if (call->packed) {
        free(call->packed->values);
        free(call->packed->sorted_rows);
        free(call->packed->positions);
    }
    free(call->packed);
}

static void copy_shuffled(const engine_call *call, bool gather)
{
    const int64_t *positions = call->packed->positions;
    for (int64_t tensor = 0; tensor < call->mine->work->tensors; tensor++) {
        double *memory = share_data(call->mine, tensor);
        double *packed = packing_data(call, tensor);
        for (int64_t i = 0; i < call->mine->cells; i++)
            if (gather)
                packed[i] = memory[positions[i]];
            else
                memory[positions[i]] = packed[i];
    }
}

/* One pass over the structs serves all their members. */
static void copy_structs(const share *mine, double *packed, bool gather)
{
    double *memory = share_data(mine, 0);
    const int64_t cells = mine->cells;
    const int64_t members = mine->work->tensors;
    for (int64_t cell = 0; cell < cells; cell++, memory += members)
        for (int64_t member = 0; member < members; member++)
            if (gather)
                packed[member * cells + cell] = memory[member];
            else
                memory[member] = packed[member * cells + cell];
}

/* Returns the end of what it packed. */
static double *copy_rows(const share *mine, int axis, char *memory, double *packed, bool gather)
{
    const int64_t count = mine->sizes[axis];
    memory += mine->halo[axis] * mine->strides[axis];
    if (axis == mine->work->shape.ndim - 1) {
        memcpy(gather ? (void *)packed : memory, gather ? (void *)memory : packed,
               (size_t)count * sizeof *packed);
        return packed + count;
    }
    for (int64_t i = 0; i < count; i++)
        packed = copy_rows(mine, axis + 1, memory + i * mine->strides[axis], packed, gather);
    return packed;
}

static void copy(const engine_call *call, bool gather)
{
    const share *mine = call->mine;
    if (mine->rows)
        copy_shuffled(call, gather);
    else if (mine->work->layout == LAYOUT_STRUCTS)
        copy_structs(mine, call->packed->values, gather);
    else
        for (int64_t tensor = 0; tensor < mine->work->tensors; tensor++)
            copy_rows(mine, 0, share_data(mine, tensor), packing_data(call, tensor), gather);
}

void packing_gather(const engine_call *call)
{
    if (call->packed)
        copy(call, true);
}

void packing_scatter(const engine_call *call)
{
    if (call->packed)
        copy(call, false);
}
