/* Plain file operations. Each ends the job if it fails. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include <stddef.h>
#include <stdint.h>

enum { PATH_SIZE = 4096 };

typedef struct file_path {
    char text[PATH_SIZE];
} file_path;

file_path files_join(const char *directory, const char *name);
/* This rank's own file in a directory. */
file_path files_of_rank(const char *directory);

/* Succeeds if another rank has just made it. */
void files_make_directory(const char *path);
int files_open(const char *path);
int files_create(const char *path);
void files_read(int descriptor, const char *path, void *data, size_t size, int64_t offset);
void files_write(int descriptor, const char *path, const void *data, size_t size);
void files_sync_and_close(int descriptor, const char *path);

/* Syncs one file or directory. */
void files_sync(const char *path);
/* Syncs a new directory's entries, and on rank 0 its own entry in its parent. */
void files_sync_directory(const char *path);

/* These take a directory and all that is under it. */
int64_t files_tree_size(const char *path);
void files_evict_tree(const char *path);
void files_remove_tree(const char *path);

#endif
