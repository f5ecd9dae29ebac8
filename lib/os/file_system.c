#include "os/file_system.h"

#include "base/hash.h"
#include "os/clock.h"
#include "os/uring.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static int outcome(int result)
{
    return result < 0 ? -errno : result;
}

/* Linux's NFS client rounds a cached write up to whole pages, and so would undo another node's
 * write to the rest of them. Its direct writes are exact, and need no alignment. */
static int keep_writes_exact(int descriptor)
{
    struct statfs facts;
    const bool is_nfs = fstatfs(descriptor, &facts) == 0 && facts.f_type == NFS_SUPER_MAGIC;
    return is_nfs ? outcome(fcntl(descriptor, F_SETFL, O_DIRECT)) : 0;
}

static int posix_open(file_system *self, const char *path, enum open_mode mode)
{
    static const int flags[] = {
        [OPEN_READ] = O_RDONLY | O_NONBLOCK, /* or a FIFO in a file's place would hang us */
        [OPEN_READ_DIRECT] = O_RDONLY | O_DIRECT,
        [OPEN_CREATE] = O_WRONLY | O_CREAT | O_EXCL,
        [OPEN_WRITE] = O_WRONLY | O_CREAT,
        [OPEN_WRITE_DIRECT] = O_WRONLY | O_DIRECT,
        [OPEN_UPDATE] = O_WRONLY,
        [OPEN_DIRECTORY] = O_RDONLY | O_DIRECTORY,
    };
    (void)self;
    const int descriptor = outcome(open(path, flags[mode] | O_CLOEXEC | O_NOCTTY, 0666));
    const int result = descriptor >= 0 && mode == OPEN_UPDATE ? keep_writes_exact(descriptor) : 0;
    if (result < 0)
        close(descriptor);
    return result < 0 ? result : descriptor;
}

static int posix_close(file_system *self, int descriptor)
{
    (void)self;
    return outcome(close(descriptor));
}

static int64_t posix_read(file_system *self, int descriptor, void *data, size_t size,
                          int64_t offset)
{
    (void)self;
    ssize_t done = pread(descriptor, data, size, offset);
    return done < 0 ? -errno : done;
}

static int64_t posix_write(file_system *self, int descriptor, const void *data, size_t size,
                           int64_t offset)
{
    (void)self;
    ssize_t done = pwrite(descriptor, data, size, offset);
    return done < 0 ? -errno : done;
}

static int posix_sync(file_system *self, int descriptor)
{
    (void)self;
    return outcome(fsync(descriptor));
}

static int take_facts(const struct stat *status, struct file_facts *facts)
{
    *facts = (struct file_facts){
        .size = status->st_size, .time = status->st_mtime, .permissions = status->st_mode & 07777};
    const int64_t marks[] = {(int64_t)status->st_ino, status->st_size, status->st_mtim.tv_sec,
                             status->st_mtim.tv_nsec};
    facts->stamp = hash_bytes(marks, sizeof marks, 0);
    facts->type = S_ISREG(status->st_mode)   ? FILE_REGULAR
                  : S_ISDIR(status->st_mode) ? FILE_DIRECTORY
                                             : FILE_OTHER;
    return 0;
}

static int posix_stat(file_system *self, const char *path, struct file_facts *facts)
{
    struct stat status;
    (void)self;
    if (lstat(path, &status))
        return -errno;
    const bool is_link = S_ISLNK(status.st_mode);
    struct stat target;
    take_facts(is_link && stat(path, &target) == 0 ? &target : &status, facts);
    facts->is_link = is_link;
    return 0;
}

static int posix_stat_open(file_system *self, int descriptor, struct file_facts *facts)
{
    struct stat status;
    (void)self;
    return fstat(descriptor, &status) ? -errno : take_facts(&status, facts);
}

static int posix_make_directory(file_system *self, const char *path)
{
    (void)self;
    return outcome(mkdir(path, 0777));
}

static int posix_remove_directory(file_system *self, const char *path)
{
    (void)self;
    return outcome(rmdir(path));
}

static int posix_list(file_system *self, const char *path, struct buffer *names)
{
    (void)self;
    DIR *directory = opendir(path);
    if (!directory)
        return -errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            buffer_put(names, entry->d_name, strlen(entry->d_name) + 1);
    int result = -errno;
    closedir(directory);
    return names->failed ? -ENOMEM : result;
}

static int posix_rename(file_system *self, const char *from, const char *to)
{
    (void)self;
    return outcome(rename(from, to));
}

static int posix_unlink(file_system *self, const char *path)
{
    (void)self;
    return outcome(unlink(path));
}

static int posix_permit(file_system *self, const char *path, unsigned permissions)
{
    (void)self;
    return outcome(chmod(path, permissions));
}

static void posix_advise(file_system *self, int descriptor, enum advice advice, int64_t offset,
                         int64_t size)
{
    (void)self;
    switch (advice) {
    case ADVISE_ALLOCATE: /* not posix_fallocate, which falls back to writing zeros */
        (void)fallocate(descriptor, 0, offset, size);
        break;
    case ADVISE_WRITE_BACK: /* without a flag to wait, this takes no error away from fsync */
        (void)sync_file_range(descriptor, offset, size, SYNC_FILE_RANGE_WRITE);
        break;
    case ADVISE_WILL_READ:
        (void)posix_fadvise(descriptor, offset, size, POSIX_FADV_WILLNEED);
        break;
    case ADVISE_NO_READAHEAD:
        (void)posix_fadvise(descriptor, offset, size, POSIX_FADV_RANDOM);
        break;
    }
}

static enum medium posix_medium(file_system *self, int descriptor)
{
    enum { XFS = 0x58465342 };
    struct statfs facts;
    (void)self;
    if (fstatfs(descriptor, &facts))
        return MEDIUM_OTHER;
    if (facts.f_type == TMPFS_MAGIC || facts.f_type == RAMFS_MAGIC)
        return MEDIUM_MEMORY;
    if (facts.f_type == EXT4_SUPER_MAGIC || facts.f_type == XFS ||
        facts.f_type == OVERLAYFS_SUPER_MAGIC)
        return MEDIUM_DISK;
    return MEDIUM_OTHER;
}

static bool posix_cached(file_system *self, int descriptor, int64_t offset)
{
    unsigned char resident = 0;
    (void)self;
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, offset - offset % getpagesize());
    if (page == MAP_FAILED)
        return false;
    (void)mincore(page, 1, &resident);
    munmap(page, 1);
    return resident & 1;
}

static struct io_queue *posix_open_queue(file_system *self, int depth)
{
    (void)self;
    return uring_open(depth);
}

static void posix_pause(file_system *self, double seconds)
{
    (void)self;
    clock_sleep(seconds);
}

file_system posix_file_system = {
    .open = posix_open,
    .close = posix_close,
    .read = posix_read,
    .write = posix_write,
    .sync = posix_sync,
    .stat = posix_stat,
    .stat_open = posix_stat_open,
    .make_directory = posix_make_directory,
    .remove_directory = posix_remove_directory,
    .list = posix_list,
    .rename = posix_rename,
    .unlink = posix_unlink,
    .permit = posix_permit,
    .advise = posix_advise,
    .medium = posix_medium,
    .cached = posix_cached,
    .open_queue = posix_open_queue,
    .pause = posix_pause,
};
