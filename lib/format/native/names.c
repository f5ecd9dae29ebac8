#include "format/native/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_SIZE = 64, ID_DIGITS = 16 };

struct path name_manifest(const char *directory)
{
    return path_join(directory, "manifest");
}

struct path name_draft(const char *directory, uint64_t id)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "manifest-%016" PRIx64 ".tmp", id);
    return path_join(directory, name);
}

struct path name_data(const char *directory, uint64_t id, int64_t number)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "data-%016" PRIx64 "-%" PRId64, id, number);
    return path_join(directory, name);
}

/* What follows the prefix and an id, or NULL. */
static const char *after_id(const char *name, const char *prefix, uint64_t *id)
{
    size_t size = strlen(prefix);
    if (strncmp(name, prefix, size) != 0 || strspn(name + size, "0123456789abcdef") != ID_DIGITS)
        return NULL;
    *id = strtoull(name + size, NULL, 16);
    return name + size + ID_DIGITS;
}

enum name_kind name_classify(const char *name, uint64_t *id)
{
    const char *rest = after_id(name, "manifest-", id);
    if (rest && !strcmp(rest, ".tmp"))
        return NAME_DRAFT;
    rest = after_id(name, "data-", id);
    if (rest && rest[0] == '-' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")])
        return NAME_DATA;
    return strcmp(name, "manifest") ? NAME_FOREIGN : NAME_MANIFEST;
}

const char *names_next(const struct buffer *names, const char *name)
{
    const char *next = name ? name + strlen(name) + 1 : names->data;
    return next && next < (const char *)names->data + names->size ? next : NULL;
}

bool names_have(const struct buffer *names, enum name_kind kind)
{
    uint64_t id;
    for (const char *name = NULL; (name = names_next(names, name)) != NULL;)
        if (name_classify(name, &id) == kind)
            return true;
    return false;
}
