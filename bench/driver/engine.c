#include "engine.h"

#include <stdlib.h>
#include <string.h>

int64_t engine_option(const engine_call *call, const char *name, int64_t fallback)
{
    size_t length = strlen(name);
    for (const char *item = call->options; *item; item += strspn(item, ",")) {
        if (strncmp(item, name, length) == 0 && item[length] == '=')
            return strtoll(item + length + 1, NULL, 10);
        item += strcspn(item, ",");
    }
    return fallback;
}
