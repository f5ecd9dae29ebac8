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

struct path name_receipts(const char *directory, uint64_t id, int64_t number, bool published)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "receipts-%016" PRIx64 "-%" PRId64 "%s", id, number,
             published ? "" : ".tmp");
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

/* What follows the prefix, an id and a number, or NULL. */
static const char *after_number(const char *name, const char *prefix, uint64_t *id)
{
    const char *rest = after_id(name, prefix, id);
    const size_t digits = rest && *rest == '-' ? strspn(rest + 1, "0123456789") : 0;
    return digits ? rest + 1 + digits : NULL;
}

static bool ends(const char *rest, const char *ending)
{
    return rest && !strcmp(rest, ending);
}

enum name_kind name_classify(const char *name, uint64_t *id)
{
    if (ends(after_id(name, "manifest-", id), ".tmp"))
        return NAME_DRAFT;
    if (ends(after_number(name, "data-", id), ""))
        return NAME_DATA;
    const char *rest = after_number(name, "receipts-", id);
    if (ends(rest, "") || ends(rest, ".tmp"))
        return NAME_RECEIPTS;
    if (name[0] == '.' || !strcmp(name, "lost+found"))
        return NAME_CLUTTER;
    return strcmp(name, "manifest") ? NAME_FOREIGN : NAME_MANIFEST;
}

int64_t name_published_receipts(const char *name, uint64_t id)
{
    uint64_t found;
    return ends(after_number(name, "receipts-", &found), "") && found == id
               ? strtoll(strrchr(name, '-') + 1, NULL, 10)
               : -1;
}

bool names_have(const struct buffer *names, enum name_kind kind)
{
    uint64_t id;
    for (const char *name = NULL; (name = names_next(names, name)) != NULL;)
        if (name_classify(name, &id) == kind)
            return true;
    return false;
}
