/* What the library knows of each element type, beyond the name and size in cairn.h. */
#ifndef CAIRN_MODEL_DTYPE_H
#define CAIRN_MODEL_DTYPE_H

#include "cairn.h"

#include <stdbool.h>

/* The bytes of one number: half an element for a complex type. */
size_t dtype_number_size(cairn_dtype dtype);
/* A bool counts as one. */
bool dtype_is_integer(cairn_dtype dtype);
/* For an integer type. False if the element is past INT64_MAX. */
bool dtype_to_int(cairn_dtype dtype, const void *element, int64_t *value);
/* Between floats, between complex numbers, or to an integer that holds every value. */
bool dtype_can_cast(cairn_dtype to, cairn_dtype from);
/* Rounds once, to the nearest and ties to even. What is too large becomes an infinity, or a NaN in
 * a type that has none. */
void dtype_cast(cairn_dtype to, void *target, cairn_dtype from, const void *element);

#endif
