/* Changes to single bytes mostly make JSON that is not valid, which never reaches cairn's own code.
 * These replace or remove a whole value, in JSON that may lie among other bytes. */
#ifndef CAIRN_TESTS_JSON_MUTATOR_H
#define CAIRN_TESTS_JSON_MUTATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False, with nothing changed, if it found no value or the result would not fit. */
bool json_mutate(char *data, size_t *size, size_t capacity, uint64_t seed);

#endif
