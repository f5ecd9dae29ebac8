#include "support/allocations.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stddef.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *memory);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
char *__wrap_strdup(const char *text);
void __wrap_free(void *memory);

static atomic_long live;
static atomic_long bytes;
static atomic_long peak;
static atomic_long made;
static atomic_long doomed;
static atomic_bool lasting;

long allocations_live(void)
{
    return live;
}

long allocations_peak(void)
{
    bytes = 0;
    return atomic_exchange(&peak, 0);
}

void allocations_fail(long nth)
{
    made = 0;
    lasting = false;
    doomed = nth;
}

void allocations_fail_from(long nth)
{
    allocations_fail(nth);
    lasting = true;
}

long allocations_made(void)
{
    return made;
}

bool allocations_recover(void)
{
    const long nth = atomic_exchange(&doomed, 0);
    return nth > 0 && made >= nth;
}

static bool fails(void)
{
    const long turn = ++made;
    const long nth = doomed;
    return nth > 0 && (lasting ? turn >= nth : turn == nth);
}

static void *counted(void *memory)
{
    const long size = (long)malloc_usable_size(memory);
    const long now = atomic_fetch_add(&bytes, size) + size;
    if (now > peak)
        peak = now;
    live += memory != NULL;
    return memory;
}

static void discount(void *memory)
{
    bytes -= (long)malloc_usable_size(memory);
    live -= memory != NULL;
}

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (fails())
        return NULL;
    discount(memory);
    return counted(__real_realloc(memory, size));
}

char *__wrap_strdup(const char *text)
{
    return fails() ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *memory)
{
    discount(memory);
    __real_free(memory);
}
