/* The names of a checkpoint's files. A save deletes no name but these. */
#ifndef CAIRN_FORMAT_NATIVE_NAMES_H
#define CAIRN_FORMAT_NATIVE_NAMES_H

#include "os/directory.h"

enum name_kind { NAME_FOREIGN, NAME_MANIFEST, NAME_DRAFT, NAME_DATA };

/* "manifest" */
struct path name_manifest(const char *directory);
/* "manifest-ID.tmp": the manifest until it is committed, and the sign that its save is alive. */
struct path name_draft(const char *directory, uint64_t id);
/* "data-ID-NUMBER" */
struct path name_data(const char *directory, uint64_t id, int64_t number);
/* Sets `*id` for a draft or a data file. */
enum name_kind name_classify(const char *name, uint64_t *id);

/* For a directory's listing. The name after `name`, the first for NULL, and NULL after the last. */
const char *names_next(const struct buffer *names, const char *name);
bool names_have(const struct buffer *names, enum name_kind kind);

#endif
