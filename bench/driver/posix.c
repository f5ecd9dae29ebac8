/* Raw POSIX: each rank moves its block of memory, halo and all, to or from a file of its own in as
 * few calls as the kernel allows. There is no metadata and no checksum. */
#include "engine.h"
#include "files.h"

#include <unistd.h>

static void save(engine_call *call)
{
    files_make_directory(call->path);
    file_path path = files_of_rank(call->path);
    int file = files_create(path.text);
    files_write(file, path.text, call->mine->memory, call->mine->memory_size);
    files_sync_and_close(file, path.text);
    files_sync_directory(call->path);
}

static void load(engine_call *call)
{
    file_path path = files_of_rank(call->path);
    int file = files_open(path.text);
    files_read(file, path.text, call->mine->memory, call->mine->memory_size, 0);
    close(file);
}

const engine posix_engine = {.name = "posix", .layouts = EVERY_LAYOUT, .save = save, .load = load};
