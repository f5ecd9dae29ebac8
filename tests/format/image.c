#include "image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/unit.h"

static void image_read(struct image *image)
{
    const int file = open(image->path, O_RDONLY);
    image->size = (size_t)read(file, image->bytes, sizeof image->bytes);
    assert_in_range(image->size, 1, sizeof image->bytes - 1);
    close(file);
}

void images_read(const char *directory, struct image images[FILES])
{
    snprintf(images[MANIFEST].path, sizeof images->path, "%s/manifest", directory);
    image_read(&images[MANIFEST]);
    snprintf(images[DATA].path, sizeof images->path, "%s/data-%016" PRIx64 "-0", directory,
             image_get(&images[MANIFEST], AT_ID));
    image_read(&images[DATA]);
}

void image_write(const struct image *image, size_t size)
{
    const int file = open(image->path, O_WRONLY);
    assert_int_equal(write(file, image->bytes, size), size);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    close(file);
}

uint64_t image_get(const struct image *image, size_t offset)
{
    uint64_t value;
    memcpy(&value, image->bytes + offset, sizeof value);
    return value;
}

void image_set(struct image *image, size_t offset, uint64_t value)
{
    memcpy(image->bytes + offset, &value, sizeof value);
}

void images_remove(const char *directory, const struct image images[FILES])
{
    assert_int_equal(unlink(images[MANIFEST].path), 0);
    assert_int_equal(unlink(images[DATA].path), 0);
    assert_int_equal(rmdir(directory), 0);
}
