/* Memory for I/O, straight from the kernel: aligned, and in huge pages where it offers them. */
#ifndef CAIRN_OS_PAGES_H
#define CAIRN_OS_PAGES_H

#include "base/error.h"

/* Zeroed, it holds nothing. */
struct pages {
    char *data;
    size_t size;
    void *mapping;
    size_t mapping_size;
};

/* Makes sure of `size` bytes. What they held may be lost. */
cairn_status pages_reserve(struct pages *pages, size_t size);
void pages_free(struct pages *pages);
/* What direct I/O needs of addresses, offsets and sizes. */
int64_t pages_alignment(void);

#endif
