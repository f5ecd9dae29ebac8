/* ADIOS2's BP5 engine: one step, with a global array for each tensor and deferred puts and gets.
 * The options are BP5's own parameters, and `pack`, as for HDF5. BP5 never syncs, so its files are
 * synced after the close. */
#include "engine.h"
#include "files.h"
#include "job.h"
#include "packing.h"

#include <adios2_c.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

typedef struct dimensions {
    size_t ndim;
    size_t shape[MAX_AXES];
    size_t offsets[MAX_AXES];
    size_t sizes[MAX_AXES];
    size_t halo[MAX_AXES];
    size_t extents[MAX_AXES];
} dimensions;

/* ADIOS2 has already printed the details of a failure. */
static void require(adios2_error error)
{
    if (error != adios2_error_none)
        job_fail("an ADIOS2 call failed with error %d", (int)error);
}

static void *require_handle(void *handle)
{
    if (!handle)
        job_fail("an ADIOS2 call failed");
    return handle;
}

/* BP5 reads straight into the program's memory only if the array has one axis. So where ranks
 * always hold whole rows, and those lie together, they are flattened. */
static dimensions dimensions_of(const engine_call *call)
{
    const share *mine = call->mine;
    if (mine->work->spread > SPREAD_REPLICATED && mine->cells &&
        (call->packed || mine->work->layout == LAYOUT_ROW_MAJOR)) {
        const int64_t row = mine->cells / mine->sizes[0];
        return (dimensions){1,
                            {(size_t)(mine->work->shape.sizes[0] * row)},
                            {(size_t)(mine->offsets[0] * row)},
                            {(size_t)mine->cells}};
    }
    dimensions box = {.ndim = (size_t)mine->work->shape.ndim};
    for (size_t axis = 0; axis < box.ndim; axis++) {
        box.shape[axis] = (size_t)mine->work->shape.sizes[axis];
        box.offsets[axis] = (size_t)mine->offsets[axis];
        box.sizes[axis] = (size_t)mine->sizes[axis];
        box.halo[axis] = (size_t)mine->halo[axis];
        box.extents[axis] = (size_t)mine->extents[axis];
    }
    return box;
}

static void select_memory(adios2_variable *variable, const engine_call *call, const dimensions *box)
{
    if (call->mine->work->layout == LAYOUT_HALO && !call->packed)
        require(adios2_set_memory_selection(variable, box->ndim, box->halo, box->extents));
}

static adios2_io *declare_io(const engine_call *call)
{
    adios2_io *io = require_handle(adios2_declare_io(call->handle, "checkpoint"));
    require(adios2_set_engine(io, "BP5"));
    if (*call->options)
        require(adios2_set_parameters(io, call->options));
    return io;
}

/* Collective. The ranks share out the files by the numbers in their names, as in "data.3". */
static void sync_files(const char *path)
{
    MPI_Barrier(MPI_COMM_WORLD);
    DIR *directory = opendir(path);
    if (!directory)
        job_fail("cannot list %s", path);
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        const char *suffix = strrchr(entry->d_name, '.');
        long number = suffix ? strtol(suffix + 1, NULL, 10) : 0;
        if (entry->d_name[0] != '.' && number % job_ranks() == job_rank())
            files_sync(files_join(path, entry->d_name).text);
    }
    closedir(directory);
    files_sync_directory(path);
}

static void start(engine_call *call)
{
    if (call->mine->work->dtype != CAIRN_F64)
        job_quit(EXIT_USAGE, "adios2 runs only float64 workloads");
    packing_start(call);
    call->handle = require_handle(adios2_init_mpi(MPI_COMM_WORLD));
}

/* With AsyncWrite, the end of the step leaves the data in buffers, for a thread to write. */
static void put_step(engine_call *call)
{
    const share *mine = call->mine;
    dimensions box = dimensions_of(call);
    adios2_io *io = declare_io(call);
    adios2_engine *writer = require_handle(adios2_open(io, call->path, adios2_mode_write));
    adios2_step_status status;
    packing_gather(call);
    require(adios2_begin_step(writer, adios2_step_mode_append, -1, &status));
    for (int64_t i = 0; mine->cells && i < mine->work->tensors; i++) {
        adios2_variable *variable = require_handle(
            adios2_define_variable(io, mine->keys[i], adios2_type_double, box.ndim, box.shape,
                                   box.offsets, box.sizes, adios2_constant_dims_true));
        select_memory(variable, call, &box);
        require(adios2_put(writer, variable, packing_data(call, i), adios2_mode_deferred));
    }
    require(adios2_end_step(writer));
    call->pending = writer;
}

static void close_and_sync(engine_call *call)
{
    require(adios2_close(call->pending));
    sync_files(call->path);
}

static void save(engine_call *call)
{
    put_step(call);
    close_and_sync(call);
}

static void wait_for_save(engine_call *call)
{
    adios2_bool removed;
    close_and_sync(call);
    require(adios2_remove_io(&removed, call->handle, "checkpoint"));
}

static void load(engine_call *call)
{
    const share *mine = call->mine;
    dimensions box = dimensions_of(call);
    adios2_io *io = declare_io(call);
    adios2_engine *reader =
        require_handle(adios2_open(io, call->path, adios2_mode_readRandomAccess));
    for (int64_t i = 0; mine->cells && i < mine->work->tensors; i++) {
        adios2_variable *variable = require_handle(adios2_inquire_variable(io, mine->keys[i]));
        require(adios2_set_selection(variable, box.ndim, box.offsets, box.sizes));
        select_memory(variable, call, &box);
        require(adios2_get(reader, variable, packing_data(call, i), adios2_mode_deferred));
    }
    require(adios2_perform_gets(reader));
    require(adios2_close(reader));
    packing_scatter(call);
}

static void stop(engine_call *call)
{
    require(adios2_finalize(call->handle));
    packing_stop(call);
}

static const char *version(void)
{
    return ADIOS2_VERSION_STR;
}

const engine subject_engine = {
    .name = "adios2",
    .version = version,
    .layouts = LAYOUT_BIT(LAYOUT_ROW_MAJOR) | LAYOUT_BIT(LAYOUT_HALO) | LAYOUT_BIT(LAYOUT_STRUCTS),
    .resplits = true,
    .start = start,
    .save = save,
    .load = load,
    .save_async = put_step,
    .wait = wait_for_save,
    .stop = stop,
};
