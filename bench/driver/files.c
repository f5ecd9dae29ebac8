#include "files.h"

#include "job.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void visit_fn(const char *path, const struct stat *status);

static _Noreturn void fail(const char *action, const char *path)
{
    job_fail("%s %s: %s", action, path, strerror(errno));
}

file_path files_join(const char *directory, const char *name)
{
    file_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", directory, name) >= PATH_SIZE)
        job_fail("the path of %s is too long", name);
    return path;
}

file_path files_of_rank(const char *directory)
{
    char name[32];
    snprintf(name, sizeof name, "rank-%d", job_rank());
    return files_join(directory, name);
}

void files_make_directory(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        fail("making", path);
}

int files_open(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        fail("opening", path);
    return descriptor;
}

int files_create(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        fail("creating", path);
    return descriptor;
}

void files_read(int descriptor, const char *path, void *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)data + done, size - done, offset + (off_t)done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            job_fail("reading %s: the file is too short", path);
        else if (errno != EINTR)
            fail("reading", path);
    }
}

void files_write(int descriptor, const char *path, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            fail("writing", path);
    }
}

void files_sync_and_close(int descriptor, const char *path)
{
    if (fsync(descriptor) != 0 || close(descriptor) != 0)
        fail("syncing", path);
}

void files_sync(const char *path)
{
    files_sync_and_close(files_open(path), path);
}

void files_sync_directory(const char *path)
{
    files_sync(path);
    if (job_rank() == 0)
        files_sync(files_join(path, "..").text);
}

/* Visits what a directory holds before the directory, and returns the size of the regular files. */
static int64_t walk(const char *path, visit_fn *visit)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        fail("examining", path);
    int64_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
    if (S_ISDIR(status.st_mode)) {
        DIR *directory = opendir(path);
        if (!directory)
            fail("listing", path);
        for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                size += walk(files_join(path, entry->d_name).text, visit);
        closedir(directory);
    }
    if (visit)
        visit(path, &status);
    return size;
}

static void evict(const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return;
    int descriptor = files_open(path);
    /* The kernel drops only clean pages, and a save may have been told not to sync. */
    if (fdatasync(descriptor) != 0)
        fail("syncing", path);
    errno = posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    if (errno != 0)
        fail("evicting", path);
    close(descriptor);
}

static void remove_entry(const char *path, const struct stat *status)
{
    if ((S_ISDIR(status->st_mode) ? rmdir(path) : unlink(path)) != 0)
        fail("removing", path);
}

int64_t files_tree_size(const char *path)
{
    return walk(path, NULL);
}

void files_evict_tree(const char *path)
{
    walk(path, evict);
}

void files_remove_tree(const char *path)
{
    walk(path, remove_entry);
}
