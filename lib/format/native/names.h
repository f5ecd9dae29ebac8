/* The names of a native checkpoint's files. */
#ifndef CAIRN_FORMAT_NATIVE_NAMES_H
#define CAIRN_FORMAT_NATIVE_NAMES_H

#include "format/commit/names.h"

extern const struct naming native_naming;

/* "manifest" */
struct path name_manifest(const char *directory);
/* "data-ID-NUMBER" */
struct path name_data(const char *directory, uint64_t id, int64_t number);

#endif
