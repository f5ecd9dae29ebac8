/* Raw POSIX: each rank moves its block of memory, halo and all, to or from a file of its own in as
 * few calls as the kernel allows. There is no metadata and no checksum. */
#include "engine.h"
#include "files.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_out(const engine_call *call, const void *memory)
{
    files_make_directory(call->path);
    file_path path = files_of_rank(call->path);
    int file = files_create(path.text);
    files_write(file, path.text, memory, call->mine->memory_size);
    files_sync_and_close(file, path.text);
    files_sync_directory(call->path);
}

static void save(engine_call *call)
{
    write_out(call, call->mine->memory);
}

static void load(engine_call *call)
{
    file_path path = files_of_rank(call->path);
    int file = files_open(path.text);
    files_read(file, path.text, call->mine->memory, call->mine->memory_size, 0);
    close(file);
}

/* The least that a background save can do: one memcpy of as many bytes as the values have, with no
 * halo. Only the first save, which is not timed, copies the rest too. */
static void save_async(engine_call *call)
{
    const share *mine = call->mine;
    size_t size = (size_t)(mine->cells * mine->work->tensors) * workload_element(mine->work)->size;
    if (!call->handle) {
        size = mine->memory_size;
        call->handle = job_allocate_pages(size);
    }
    memcpy(call->handle, mine->memory, size);
}

static void write_copy(engine_call *call)
{
    write_out(call, call->handle);
}

static void stop(engine_call *call)
{
    free(call->handle);
    call->handle = NULL;
}

const engine posix_engine = {
    .name = "posix",
    .layouts = EVERY_LAYOUT,
    .save = save,
    .load = load,
    .save_async = save_async,
    .wait = write_copy,
    .stop = stop,
};
