/* Looks at files, and tampers with them, without the library. Patterns are the shell's. */
#ifndef CAIRN_TESTS_DISK_H
#define CAIRN_TESTS_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t count_files(const char *pattern);
int64_t size_of_files(const char *pattern);
/* The one file that matches. */
const char *find_file(const char *pattern);
/* Where the bytes first occur in the file, or -1. */
int64_t find_bytes(const char *path, const void *bytes, size_t size);
bool any_file_holds(const char *pattern, const void *bytes, size_t size);
void write_file(const char *path, const char *text);
void flip_bit(const char *path, int64_t offset);
/* In byte order, joined by spaces. */
const char *names_in(const char *directory);
/* Gives the files at or below the path, hidden ones too, and returns how many they are. */
size_t list_tree(const char *path, const char **files, size_t capacity);
/* The files and directories below it, hidden ones too. */
size_t count_tree(const char *directory);
void copy_tree(const char *from, const char *to);
void remove_tree(const char *path);

#endif
