#include "support/disk.h"

#include "support/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static glob_t matches(const char *pattern)
{
    glob_t found = {0};
    const int result = glob(pattern, 0, NULL, &found);
    assert_that(result == 0 || result == GLOB_NOMATCH);
    return found;
}

/* Hidden ones too. */
static glob_t entries_of(const char *directory)
{
    glob_t found = {0};
    const int result = glob(new_text("%s/{*,.[!.]*}", directory), GLOB_BRACE, NULL, &found);
    assert_that(result == 0 || result == GLOB_NOMATCH);
    return found;
}

static int64_t size_of(const char *path)
{
    struct stat facts;
    assert_that(stat(path, &facts) == 0);
    return facts.st_size;
}

size_t count_files(const char *pattern)
{
    glob_t found = matches(pattern);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

int64_t size_of_files(const char *pattern)
{
    glob_t found = matches(pattern);
    int64_t total = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        total += size_of(found.gl_pathv[i]);
    globfree(&found);
    return total;
}

const char *find_file(const char *pattern)
{
    glob_t found = matches(pattern);
    assert_that(found.gl_pathc == 1);
    const char *path = new_text("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

int64_t find_bytes(const char *path, const void *bytes, size_t size)
{
    const size_t length = (size_t)size_of(path);
    const int descriptor = open(path, O_RDONLY);
    char *content = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    assert_that(content != MAP_FAILED);
    const char *found = memmem(content, length, bytes, size);
    const int64_t offset = found ? found - content : -1;
    munmap(content, length);
    close(descriptor);
    return offset;
}

bool any_file_holds(const char *pattern, const void *bytes, size_t size)
{
    glob_t found = matches(pattern);
    bool holds = false;
    for (size_t i = 0; i < found.gl_pathc; i++)
        holds |= find_bytes(found.gl_pathv[i], bytes, size) >= 0;
    globfree(&found);
    return holds;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_that(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void flip_bit(const char *path, int64_t offset)
{
    unsigned char byte;
    const int descriptor = open(path, O_RDWR);
    assert_that(pread(descriptor, &byte, 1, offset) == 1);
    byte ^= 4;
    assert_that(pwrite(descriptor, &byte, 1, offset) == 1);
    close(descriptor);
}

const char *names_in(const char *directory)
{
    glob_t found = matches(new_text("%s/*", directory));
    const char *names = "";
    for (size_t i = 0; i < found.gl_pathc; i++)
        names = new_text("%s%s%s", names, i ? " " : "", strrchr(found.gl_pathv[i], '/') + 1);
    globfree(&found);
    return names;
}

size_t list_tree(const char *path, const char **files, size_t capacity)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return 0;
    if (!S_ISDIR(facts.st_mode)) {
        assert_that(capacity > 0);
        *files = new_text("%s", path);
        return 1;
    }
    glob_t found = entries_of(path);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += list_tree(found.gl_pathv[i], files + count, capacity - count);
    globfree(&found);
    return count;
}

size_t count_tree(const char *directory)
{
    glob_t found = entries_of(directory);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += count_tree(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

void copy_tree(const char *from, const char *to)
{
    struct stat facts;
    assert_that(stat(from, &facts) == 0);
    if (!S_ISDIR(facts.st_mode)) {
        const int source = open(from, O_RDONLY);
        const int target = open(to, O_WRONLY | O_CREAT, 0666);
        assert_that(sendfile(target, source, NULL, (size_t)facts.st_size) == facts.st_size);
        assert_that(close(source) == 0 && close(target) == 0);
        return;
    }
    glob_t found = entries_of(from);
    assert_that(mkdir(to, 0777) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        copy_tree(found.gl_pathv[i], new_text("%s%s", to, strrchr(found.gl_pathv[i], '/')));
    globfree(&found);
}

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *walk)
{
    (void)facts;
    (void)type;
    (void)walk;
    return remove(path);
}

void remove_tree(const char *path)
{
    if (access(path, F_OK) == 0)
        assert_that(nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0);
}
