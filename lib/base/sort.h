/* A stable sort in linear time, for the plans' long arrays. */
#ifndef CAIRN_BASE_SORT_H
#define CAIRN_BASE_SORT_H

#include "base/error.h"

/* Sorts records of `size` bytes by their 64-bit field at `key_offset`, taken as unsigned. */
cairn_status sort_records(void *records, size_t count, size_t size, size_t key_offset);

#endif
