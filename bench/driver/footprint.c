#include "footprint.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t status_bytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return -1;
    int64_t bytes = -1;
    char line[256];
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            bytes = strtoll(line + strlen(field), NULL, 10) * 1024;
    fclose(status);
    return bytes;
}

static bool reset_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control)
        return false;
    bool written = fputs("5", control) >= 0;
    return fclose(control) == 0 && written;
}

int64_t footprint_mark(void)
{
#ifdef __GLIBC__
    /* Freed memory that malloc kept would be used again without showing as growth. */
    malloc_trim(0);
#endif
    return reset_peak() ? status_bytes("VmRSS:") : -1;
}

int64_t footprint_peak_since(int64_t mark)
{
    int64_t peak = status_bytes("VmHWM:");
    if (mark < 0 || peak < 0)
        return -1;
    return peak > mark ? peak - mark : 0;
}
