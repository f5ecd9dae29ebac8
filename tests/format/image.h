/* The two files of a checkpoint that one process saved, in memory, for tests to alter. */
#ifndef CAIRN_TESTS_IMAGE_H
#define CAIRN_TESTS_IMAGE_H

#include <stddef.h>
#include <stdint.h>

enum { MANIFEST, DATA, FILES };

/* Offsets in the manifest, from docs/format.md. */
enum {
    AT_VERSION = 8,
    AT_ID = 16,
    AT_REQUIRED = 24,
    AT_OPTIONAL = 32,
    AT_FILE_SIZE = 40,
    AT_DIRECTORY_SIZE = 48,
    AT_DIRECTORY_CHECKSUM = 56,
    AT_CHECKSUM = 64,
    HEADER_SIZE = 72
};

struct image {
    char path[256];
    size_t size;
    uint8_t bytes[1 << 20];
};

void images_read(const char *directory, struct image images[FILES]);
/* Makes the file hold the first `size` bytes of the image. */
void image_write(const struct image *image, size_t size);
uint64_t image_get(const struct image *image, size_t offset);
void image_set(struct image *image, size_t offset, uint64_t value);
void images_remove(const char *directory, const struct image images[FILES]);

#endif
