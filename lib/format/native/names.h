/* The names of a checkpoint's files. A save deletes no name but these. */
#ifndef CAIRN_FORMAT_NATIVE_NAMES_H
#define CAIRN_FORMAT_NATIVE_NAMES_H

#include "os/directory.h"

enum name_kind {
    NAME_FOREIGN,
    NAME_CLUTTER, /* what file managers, NFS and mkfs leave in a directory that seems empty */
    NAME_MANIFEST,
    NAME_DRAFT,
    NAME_DATA,
    NAME_RECEIPTS
};

/* "manifest" */
struct path name_manifest(const char *directory);
/* "manifest-ID.tmp": the manifest until it is committed, and the sign that its save is alive. */
struct path name_draft(const char *directory, uint64_t id);
/* "data-ID-NUMBER" */
struct path name_data(const char *directory, uint64_t id, int64_t number);
/* "receipts-ID-NUMBER", and until they are published, with ".tmp" */
struct path name_receipts(const char *directory, uint64_t id, int64_t number, bool published);
/* Sets `*id` for the kinds that have one. */
enum name_kind name_classify(const char *name, uint64_t *id);
/* The number of this save's published receipts, or -1 for any other name. */
int64_t name_published_receipts(const char *name, uint64_t id);
/* For a directory's listing. */
bool names_have(const struct buffer *names, enum name_kind kind);

#endif
