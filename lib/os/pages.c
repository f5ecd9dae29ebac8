#include "os/pages.h"

#include "base/checked.h"

#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)(2 * MIB))

cairn_status pages_reserve(struct pages *pages, size_t size)
{
    if (size <= pages->size)
        return CAIRN_OK;
    pages_free(pages);
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapping =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return error_set(CAIRN_ERR_MEMORY, "out of memory for %zu bytes of buffers", size);
    *pages = (struct pages){mapping, size, mapping, size + slack};
    if (slack) {
        pages->data += -(uintptr_t)mapping % HUGE_PAGE;
        (void)madvise(pages->data, size, MADV_HUGEPAGE);
    }
    return CAIRN_OK;
}

void pages_free(struct pages *pages)
{
    if (pages->mapping)
        munmap(pages->mapping, pages->mapping_size);
    *pages = (struct pages){0};
}

int64_t pages_alignment(void)
{
    /* A whole page, so that no page of a file is ever written both directly and from the cache. */
    return larger(4 * KIB, getpagesize());
}
