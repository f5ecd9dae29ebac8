/* Bytes that grow at the end: a message, a file's content, or an array of records.
 *
 * A zeroed buffer is empty. Running out of memory is remembered, so an encoder writes everything
 * and asks buffer_status once. base/cursor.h reads what is written here. */
#ifndef CAIRN_BASE_BUFFER_H
#define CAIRN_BASE_BUFFER_H

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

enum { VARINT_MAX_SIZE = 10 };

struct buffer {
    void *data;
    size_t size;
    size_t capacity;
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t room);
void buffer_free(struct buffer *buffer);

static inline cairn_status buffer_status(const struct buffer *buffer)
{
    return buffer->failed ? error_memory() : CAIRN_OK;
}

static inline cairn_status buffers_status(const struct buffer *buffers, int count)
{
    for (int i = 0; i < count; i++)
        if (buffers[i].failed)
            return error_memory();
    return CAIRN_OK;
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Makes room for `size` more bytes without counting them. Returns where they go, or NULL. */
static inline void *buffer_room(struct buffer *buffer, size_t size)
{
    if ((!buffer->data || size > buffer->capacity - buffer->size) && !buffer_grow(buffer, size))
        return NULL;
    return (char *)buffer->data + buffer->size;
}

/* Adds `size` uninitialised bytes. Returns them, or NULL. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    void *room = buffer_room(buffer, size);
    if (room)
        buffer->size += size;
    return room;
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
    void *room = buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, data, size);
}

/* Seven bits a byte, lowest first; the top bit says that more follow. */
static inline void buffer_put_varint(struct buffer *buffer, int64_t value)
{
    uint8_t *start = buffer_room(buffer, VARINT_MAX_SIZE);
    if (!start)
        return;
    uint8_t *next = start;
    uint64_t bits = (uint64_t)value;
    for (; bits >= 0x80; bits >>= 7)
        *next++ = (uint8_t)(bits | 0x80);
    *next++ = (uint8_t)bits;
    buffer->size += (size_t)(next - start);
}

/* As the varint 0, 1, 2, 3... for 0, -1, 1, -2... */
static inline void buffer_put_signed(struct buffer *buffer, int64_t value)
{
    buffer_put_varint(buffer, value < 0 ? -2 * value - 1 : 2 * value);
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

/* The lowest `size` bytes, lowest first. */
static inline void buffer_put_unsigned(struct buffer *buffer, uint64_t value, size_t size)
{
    buffer_put(buffer, &value, size);
}

/* The size as a varint, then the bytes. */
static inline void buffer_put_string(struct buffer *buffer, const void *data, size_t size)
{
    buffer_put_varint(buffer, (int64_t)size);
    buffer_put(buffer, data, size);
}

#endif
