/* Blosc2 with zstd at level 1 and the byte shuffle. Each rank compresses its memory a chunk at a
 * time into one buffer, made beforehand, and appends it to a file of its own; a load decompresses
 * straight into place. There are no checksums. The phase "codec" is the time spent in Blosc2, from
 * memory to memory.
 *
 * Options:
 *   bytedelta     1 adds that filter after the shuffle
 *   split         1 compresses each byte plane of a block by itself, 0 the whole block
 *   block, chunk  sizes in KiB
 *   threads       how many compress */
#include "engine.h"
#include "files.h"
#include "job.h"

#include <blosc2.h>
#include <blosc2/filters-registry.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CODEC_PHASE, IO_PHASE };

typedef struct codec {
    blosc2_context *compressor;
    blosc2_context *decompressor;
    size_t chunk_size;
    int32_t capacity;
    unsigned char *buffer;
} codec;

static int32_t require(int result)
{
    if (result <= 0)
        job_fail("a Blosc2 call failed with error %d", result);
    return result;
}

/* Charges the time since `*since` to a phase, and restarts that clock. */
static void charge(engine_call *call, int phase, double *since)
{
    double now = MPI_Wtime();
    call->notes.phase_seconds[phase] += now - *since;
    *since = now;
}

static int32_t chunk_size_at(const engine_call *call, size_t offset)
{
    const codec *blosc = call->handle;
    size_t left = call->mine->memory_size - offset;
    return (int32_t)(left < blosc->chunk_size ? left : blosc->chunk_size);
}

static blosc2_cparams compression_parameters(const engine_call *call)
{
    blosc2_cparams parameters = BLOSC2_CPARAMS_DEFAULTS;
    parameters.compcode = BLOSC_ZSTD;
    parameters.clevel = 1;
    parameters.typesize = (int32_t)workload_element(call->mine->work)->size;
    parameters.nthreads = (int16_t)call->notes.threads;
    parameters.blocksize = (int32_t)engine_option(call, "block", 256) * 1024;
    parameters.splitmode = engine_option(call, "split", 1) ? BLOSC_ALWAYS_SPLIT : BLOSC_NEVER_SPLIT;
    if (engine_option(call, "bytedelta", 0)) {
        parameters.filters[BLOSC2_MAX_FILTERS - 2] = BLOSC_SHUFFLE;
        parameters.filters[BLOSC2_MAX_FILTERS - 1] = BLOSC_FILTER_BYTEDELTA;
        parameters.filters_meta[BLOSC2_MAX_FILTERS - 1] = (uint8_t)parameters.typesize;
    }
    return parameters;
}

static void start(engine_call *call)
{
    codec *blosc = job_allocate(1, sizeof *blosc);
    blosc2_init();
    call->notes.threads = (int)engine_option(call, "threads", 1);
    blosc2_dparams decompression = BLOSC2_DPARAMS_DEFAULTS;
    decompression.nthreads = (int16_t)call->notes.threads;
    blosc->compressor = blosc2_create_cctx(compression_parameters(call));
    blosc->decompressor = blosc2_create_dctx(decompression);
    if (!blosc->compressor || !blosc->decompressor)
        job_fail("Blosc2 refused the options \"%s\"", call->options);

    blosc->chunk_size = (size_t)engine_option(call, "chunk", 1024) * 1024;
    blosc->capacity = (int32_t)blosc->chunk_size + BLOSC2_MAX_OVERHEAD;
    blosc->buffer = job_allocate(1, (size_t)blosc->capacity);
    memset(blosc->buffer, 1, (size_t)blosc->capacity); /* takes its page faults now */
    call->handle = blosc;
}

static void save(engine_call *call)
{
    const codec *blosc = call->handle;
    const share *mine = call->mine;
    double clock = MPI_Wtime();
    files_make_directory(call->path);
    file_path path = files_of_rank(call->path);
    int file = files_create(path.text);
    for (size_t done = 0; done < mine->memory_size; done += blosc->chunk_size) {
        charge(call, IO_PHASE, &clock);
        int32_t stored =
            require(blosc2_compress_ctx(blosc->compressor, mine->memory + done,
                                        chunk_size_at(call, done), blosc->buffer, blosc->capacity));
        charge(call, CODEC_PHASE, &clock);
        files_write(file, path.text, blosc->buffer, (size_t)stored);
    }
    files_sync_and_close(file, path.text);
    files_sync_directory(call->path);
    charge(call, IO_PHASE, &clock);
}

/* Reads the chunk at `offset` into the buffer and returns its size, which its header gives. */
static int32_t read_chunk(const codec *blosc, int file, const char *path, int64_t offset)
{
    const int32_t header = BLOSC_EXTENDED_HEADER_LENGTH;
    int32_t stored = 0;
    files_read(file, path, blosc->buffer, (size_t)header, offset);
    if (blosc2_cbuffer_sizes(blosc->buffer, NULL, &stored, NULL) < 0 || stored < header ||
        stored > blosc->capacity)
        job_fail("reading %s: a chunk's header is damaged", path);
    files_read(file, path, blosc->buffer + header, (size_t)(stored - header), offset + header);
    return stored;
}

static void load(engine_call *call)
{
    const codec *blosc = call->handle;
    const share *mine = call->mine;
    double clock = MPI_Wtime();
    file_path path = files_of_rank(call->path);
    int file = files_open(path.text);
    int64_t offset = 0;
    for (size_t done = 0; done < mine->memory_size; done += blosc->chunk_size) {
        int32_t stored = read_chunk(blosc, file, path.text, offset);
        offset += stored;
        charge(call, IO_PHASE, &clock);
        require(blosc2_decompress_ctx(blosc->decompressor, blosc->buffer, stored,
                                      mine->memory + done, chunk_size_at(call, done)));
        charge(call, CODEC_PHASE, &clock);
    }
    close(file);
}

static void stop(engine_call *call)
{
    codec *blosc = call->handle;
    blosc2_free_ctx(blosc->compressor);
    blosc2_free_ctx(blosc->decompressor);
    free(blosc->buffer);
    free(blosc);
    blosc2_destroy();
}

const engine subject_engine = {
    .name = "blosc2",
    .version = blosc2_get_version_string,
    .phases = {[CODEC_PHASE] = "codec", [IO_PHASE] = "io"},
    .layouts = LAYOUT_BIT(LAYOUT_ROW_MAJOR),
    .start = start,
    .save = save,
    .load = load,
    .stop = stop,
};
