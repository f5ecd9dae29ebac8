/* Stores bytes that are mostly 0 as a bitmap and the rest. It is several times as fast as zstd, and
 * nearly as small on the high planes of residuals.
 *
 * The bitmap is stored the same way, and so is that one's. So the stored bytes are the third
 * bitmap, whole, then the bytes that are not 0 of the second, of the first, and of the input. */
#ifndef CAIRN_CODEC_SPARSE_H
#define CAIRN_CODEC_SPARSE_H

#include "base/cursor.h"
#include "codec/kernels.h"

/* What `out` of both functions has room for: the result, and the bitmaps beyond it. */
size_t sparse_room(size_t count);
/* Returns the stored size, which may be more than `count`. */
size_t sparse_encode(const struct kernels *kernels, const uint8_t *bytes, size_t count,
                     uint8_t *out);
/* False unless the stored bytes give exactly `count`. */
bool sparse_decode(const struct kernels *kernels, struct cursor stored, uint8_t *out, size_t count);

#endif
