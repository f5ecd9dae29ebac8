#include "base/sort.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct array {
    size_t count;
    size_t size;
    size_t key_offset;
};

static uint64_t key_at(const struct array *array, const char *records, size_t i)
{
    uint64_t key;
    memcpy(&key, records + i * array->size + array->key_offset, sizeof key);
    return key;
}

static void sort_by_byte(const struct array *array, const char *from, char *to, int shift)
{
    size_t next[256] = {0};
    for (size_t i = 0; i < array->count; i++)
        next[key_at(array, from, i) >> shift & 255]++;
    for (size_t byte = 0, start = 0; byte < 256; byte++) {
        size_t count = next[byte];
        next[byte] = start;
        start += count;
    }
    for (size_t i = 0; i < array->count; i++) {
        size_t place = next[key_at(array, from, i) >> shift & 255]++;
        memcpy(to + place * array->size, from + i * array->size, array->size);
    }
}

cairn_status sort_records(void *records, size_t count, size_t size, size_t key_offset)
{
    const struct array array = {count, size, key_offset};
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t before = key_at(&array, records, i - 1);
        uint64_t key = key_at(&array, records, i);
        varying |= before ^ key;
        sorted &= before <= key;
    }
    if (sorted)
        return CAIRN_OK;

    char *scratch = malloc(count * size);
    if (!scratch)
        return error_memory();
    char *current = records;
    for (int shift = 0; shift < 64; shift += 8) {
        if ((varying >> shift & 255) == 0)
            continue;
        char *other = current == scratch ? records : scratch;
        sort_by_byte(&array, current, other, shift);
        current = other;
    }
    if (current == scratch)
        memcpy(records, scratch, count * size);
    free(scratch);
    return CAIRN_OK;
}
