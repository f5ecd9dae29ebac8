/* A file system of a few files in memory. It is fast, and whatever path an input names, no real
 * file is touched. A directory is there if a file lies under it. */
#ifndef CAIRN_TESTS_MEMORY_FILES_H
#define CAIRN_TESTS_MEMORY_FILES_H

#include "base/text.h"
#include "os/file_system.h"

enum { MEMORY_FILES_MAX = 32 };

extern file_system memory_files;

/* Copies both. The content stays the caller's to change. */
struct buffer *memory_files_add(const char *path, struct span content);
/* Removes them all, and expects that none is open. */
void memory_files_clear(void);

/* From the disk. The caller frees the text. */
struct span read_real_file(const char *path);

#endif
