/* Parallel HDF5: one file through MPI-IO, with a dataset for each tensor. Space is allocated early
 * and never filled, and the newest file format makes large groups cheap.
 *
 * Options, each 0 or 1:
 *   collective           collective transfers in place of independent ones
 *   collective_metadata  one rank reads metadata for all, and they write it together
 *   chunked              an HDF5 chunk for each rank's box in place of contiguous datasets
 *   aggregate            1, the default, lets ROMIO's collective calls pass data between ranks
 *   pack                 the program packs its values first, as it always does for structs
 *
 * Shuffled rows are a selection of points. Boxes lie one after another in one dataset, as AMR codes
 * store them, and are spared the table of their places. */
#include "engine.h"
#include "files.h"
#include "job.h"
#include "packing.h"

#include <hdf5.h>

enum {
    ALIGNMENT = 4096,
    ALIGN_FROM = 1 << 20,
    METADATA_BLOCK = 1 << 20,
    METADATA_CACHE = 64 << 20
};

typedef struct selection {
    hid_t file_space;
    hid_t memory_space;
    hid_t transfer;
} selection;

/* Passes on an identifier. HDF5 has already printed the details of a failure. */
static hid_t require(hid_t result)
{
    if (result < 0)
        job_fail("an HDF5 call failed");
    return result;
}

static hid_t select_box(const share *mine, const int64_t *space_sizes, const int64_t *offsets)
{
    int ndim = mine->work->shape.ndim;
    hsize_t whole[MAX_AXES];
    hsize_t start[MAX_AXES];
    hsize_t count[MAX_AXES];
    for (int axis = 0; axis < ndim; axis++) {
        whole[axis] = (hsize_t)space_sizes[axis];
        start[axis] = (hsize_t)offsets[axis];
        count[axis] = (hsize_t)mine->sizes[axis];
    }
    hid_t space = require(H5Screate_simple(ndim, whole, NULL));
    require(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    return space;
}

static selection select_share(const engine_call *call)
{
    const share *mine = call->mine;
    const int64_t origin[MAX_AXES] = {0};
    selection chosen = {
        .file_space = select_box(mine, mine->work->shape.sizes, mine->offsets),
        .memory_space = call->packed ? select_box(mine, mine->sizes, origin)
                                     : select_box(mine, mine->extents, mine->halo),
        .transfer = require(H5Pcreate(H5P_DATASET_XFER)),
    };
    if (mine->rows && mine->cells)
        require(H5Sselect_elements(
            chosen.file_space, H5S_SELECT_SET, (size_t)mine->cells,
            (const hsize_t *)(call->packed ? call->packed->sorted_rows : mine->rows)));
    if (engine_option(call, "collective", 0))
        require(H5Pset_dxpl_mpio(chosen.transfer, H5FD_MPIO_COLLECTIVE));
    return chosen;
}

static void close_selection(const selection *chosen)
{
    require(H5Pclose(chosen->transfer));
    require(H5Sclose(chosen->memory_space));
    require(H5Sclose(chosen->file_space));
}

static void use_mpi_io(hid_t access, const engine_call *call)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    /* ROMIO would otherwise send all of a node's data through one of its ranks. */
    MPI_Info_set(hints, "cb_config_list", "*:*");
    if (!engine_option(call, "aggregate", 1)) {
        MPI_Info_set(hints, "romio_cb_read", "disable");
        MPI_Info_set(hints, "romio_cb_write", "disable");
    }
    require(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, hints));
    MPI_Info_free(&hints);
}

/* Room for the headers of many datasets, so that none is evicted or written twice. */
static void enlarge_metadata_cache(hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    require(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE;
    cache.dirty_bytes_threshold = METADATA_CACHE / 4;
    require(H5Pset_mdc_config(access, &cache));
}

static hid_t file_access(const engine_call *call)
{
    bool together = engine_option(call, "collective_metadata", 0);
    hid_t access = require(H5Pcreate(H5P_FILE_ACCESS));
    use_mpi_io(access, call);
    enlarge_metadata_cache(access);
    require(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    require(H5Pset_alignment(access, ALIGN_FROM, ALIGNMENT));
    require(H5Pset_meta_block_size(access, METADATA_BLOCK));
    require(H5Pset_all_coll_metadata_ops(access, together));
    require(H5Pset_coll_metadata_write(access, together));
    return access;
}

static hid_t dataset_creation(const engine_call *call)
{
    const tensor_shape *shape = &call->mine->work->shape;
    hid_t creation = require(H5Pcreate(H5P_DATASET_CREATE));
    require(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    require(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    require(H5Pset_obj_track_times(creation, false));
    if (engine_option(call, "chunked", 0)) {
        hsize_t chunk[MAX_AXES];
        for (int axis = 0; axis < shape->ndim; axis++)
            chunk[axis] = (hsize_t)shape->sizes[axis];
        chunk[0] = (hsize_t)((shape->sizes[0] + job_ranks() - 1) / job_ranks());
        require(H5Pset_chunk(creation, shape->ndim, chunk));
    }
    return creation;
}

static void start(engine_call *call)
{
    if (call->mine->work->dtype != CAIRN_F64)
        job_quit(EXIT_USAGE, "hdf5 runs only float64 workloads");
    if (call->mine->rows && call->mine->work->shape.ndim > 1)
        job_quit(EXIT_USAGE, "hdf5 runs shuffled rows only of one number");
    packing_start(call);
    require(H5open());
}

static void save(engine_call *call)
{
    const share *mine = call->mine;
    packing_gather(call);
    files_make_directory(call->path);
    file_path path = files_join(call->path, "data.h5");
    hid_t access = file_access(call);
    hid_t creation = dataset_creation(call);
    hid_t file = require(H5Fcreate(path.text, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    selection box = select_share(call);
    for (int64_t i = 0; i < mine->work->tensors; i++) {
        hid_t dataset = require(H5Dcreate2(file, mine->keys[i], H5T_NATIVE_DOUBLE, box.file_space,
                                           H5P_DEFAULT, creation, H5P_DEFAULT));
        require(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, box.memory_space, box.file_space, box.transfer,
                         packing_data(call, i)));
        require(H5Dclose(dataset));
    }
    close_selection(&box);
    require(H5Fclose(file));
    require(H5Pclose(creation));
    require(H5Pclose(access));
    files_sync(path.text);
    files_sync_directory(call->path);
}

static void load(engine_call *call)
{
    const share *mine = call->mine;
    hid_t access = file_access(call);
    hid_t file = require(H5Fopen(files_join(call->path, "data.h5").text, H5F_ACC_RDONLY, access));
    selection box = select_share(call);
    for (int64_t i = 0; i < mine->work->tensors; i++) {
        hid_t dataset = require(H5Dopen2(file, mine->keys[i], H5P_DEFAULT));
        require(H5Dread(dataset, H5T_NATIVE_DOUBLE, box.memory_space, box.file_space, box.transfer,
                        packing_data(call, i)));
        require(H5Dclose(dataset));
    }
    close_selection(&box);
    require(H5Fclose(file));
    require(H5Pclose(access));
    packing_scatter(call);
}

static const char *version(void)
{
    return H5_VERSION;
}

const engine subject_engine = {
    .name = "hdf5",
    .version = version,
    .layouts = LAYOUT_BIT(LAYOUT_ROW_MAJOR) | LAYOUT_BIT(LAYOUT_HALO) | LAYOUT_BIT(LAYOUT_STRUCTS),
    .shuffles = true,
    .resplits = true,
    .start = start,
    .save = save,
    .load = load,
    .stop = packing_stop,
};
