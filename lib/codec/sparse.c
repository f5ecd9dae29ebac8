#include "codec/sparse.h"

enum { BITMAPS = 3 };

/* Level 0 is the bytes themselves, and each further one is the bitmap of the one before. */
static size_t level_size(size_t count, int level)
{
    return ((count - 1) >> 3 * level) + 1;
}

static size_t bitmaps_size(size_t count)
{
    return level_size(count, 1) + level_size(count, 2) + level_size(count, 3);
}

size_t sparse_room(size_t count)
{
    return count + 2 * bitmaps_size(count);
}

size_t sparse_encode(const struct kernels *kernels, const uint8_t *bytes, size_t count,
                     uint8_t *out)
{
    /* Each level is squeezed to where it would be stored if none shrank, and then moved down. */
    uint8_t *kept[BITMAPS];
    size_t sizes[BITMAPS];
    uint8_t *bitmap = out + count + bitmaps_size(count);
    uint8_t *place = bitmap;
    for (int level = 0; level < BITMAPS; level++) {
        kept[level] = place -= level_size(count, level);
        sizes[level] = kernels->squeeze(bytes, level_size(count, level), bitmap, place);
        bytes = bitmap;
        bitmap += level_size(count, level + 1);
    }
    size_t size = level_size(count, BITMAPS);
    memcpy(out, bytes, size);
    for (int level = BITMAPS - 1; level >= 0; size += sizes[level--])
        memmove(out + size, kept[level], sizes[level]);
    return size;
}

bool sparse_decode(const struct kernels *kernels, struct cursor stored, uint8_t *out, size_t count)
{
    const uint8_t *bitmap = cursor_bytes(&stored, level_size(count, BITMAPS));
    for (int level = BITMAPS - 1; level >= 0 && !stored.failed; level--) {
        uint8_t *bytes = out + (level > 0 ? count : 0) + (level > 1 ? level_size(count, 1) : 0);
        cursor_bytes(&stored, kernels->spread(bitmap, stored.next, stored.left, bytes,
                                              level_size(count, level)));
        bitmap = bytes;
    }
    return !stored.failed && stored.left == 0;
}
