/* Where a chunk's bytes lie, in terms that every format shares.
 *
 * A stored chunk is cut by a regular grid into blocks, numbered in row-major order; those at the
 * far edges are smaller. Each block is one extent of a file, and can be read and checked alone. */
#ifndef CAIRN_MODEL_STORAGE_H
#define CAIRN_MODEL_STORAGE_H

#include "model/box.h"
#include "model/key.h"

/* What a reader accepts. Its buffers hold one block, so these bound its memory. */
#define BLOCK_MAX_PLAIN (4 * MIB)
#define BLOCK_MAX_STORED (32 * MIB)
#define BLOCK_MAX_PADDING (64 * KIB)

struct extent {
    int64_t offset;
    uint32_t size;
    uint32_t padding; /* zero bytes that follow */
    uint64_t checksum;
};

struct stored_file {
    const char *path;
    int64_t number; /* the same on every rank */
};

struct stored_chunk {
    const struct key *key;
    cairn_dtype dtype;
    int ndim;
    const int64_t *box;
    const int64_t *block_shape;
    int64_t block_count;
    struct extent *blocks;
    const struct stored_file *file;
    uint64_t first_id; /* its blocks' ids count up from here, and are the same on every rank */
    bool column_major; /* the order of the cells in each block */
};

int64_t storage_block_count(int ndim, const int64_t *box, const int64_t *block_shape);
/* Gives a block's box, and returns its plain bytes. */
int64_t storage_block_box(const struct stored_chunk *chunk, int64_t block, int64_t *box);

#endif
