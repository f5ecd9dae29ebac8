#include "model/storage.h"

int64_t storage_block_count(int ndim, const int64_t *box, const int64_t *block_shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < ndim; axis++)
        count *= divide_up(box[ndim + axis], block_shape[axis]);
    return count;
}

int64_t storage_block_box(const struct stored_chunk *chunk, int64_t block, int64_t *box)
{
    int ndim = chunk->ndim;
    int64_t bytes = (int64_t)cairn_dtype_size(chunk->dtype);
    for (int axis = ndim - 1; axis >= 0; axis--) {
        int64_t size = chunk->box[ndim + axis];
        int64_t step = chunk->block_shape[axis];
        int64_t start = 0;
        if (step < size) {
            int64_t across = divide_up(size, step);
            start = block % across * step;
            block /= across;
        }
        box[axis] = chunk->box[axis] + start;
        box[ndim + axis] = smaller(step, size - start);
        bytes *= box[ndim + axis];
    }
    return bytes;
}
