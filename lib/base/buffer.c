#include "base/buffer.h"

#include <stdint.h>
#include <stdlib.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "cairn stores numbers as they lie in memory, and needs a little-endian machine"
#endif

bool buffer_grow(struct buffer *buffer, size_t room)
{
    void *data = NULL;
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : 256;
    if (!buffer->failed && room <= PTRDIFF_MAX / 4 - buffer->size) {
        if (capacity < buffer->size + room)
            capacity = buffer->size + room;
        data = realloc(buffer->data, capacity);
    }
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
