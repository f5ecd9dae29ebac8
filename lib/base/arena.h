/* Memory that is allocated piece by piece and freed all at once. A zeroed arena is empty. */
#ifndef CAIRN_BASE_ARENA_H
#define CAIRN_BASE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_slab *slabs;
    char *next;
    size_t left;
    size_t total;
};

/* Zeroed and aligned to 8 bytes. NULL only if memory runs out, even for a `count` of 0. */
void *arena_array(struct arena *arena, size_t count, size_t size);
/* The copy is followed by a zero byte, so that text becomes a string. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_print(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void arena_free(struct arena *arena);

#endif
