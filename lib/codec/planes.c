#include "codec/planes.h"

#include "base/hash.h"
#include "codec/predictor.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { FEWEST_TO_SPLIT = 32, FEWEST_TO_COMPRESS = 32, DIFFERENCE_SIZE = 5, NEEDLE = 24 };

/* A plane's stored size tells how it is stored: as it is, as its one repeated byte, or by zstd. */
struct header {
    size_t width;
    struct difference differences[2];
    uint32_t sizes[MAX_WIDTH];
};

static size_t header_size(size_t width)
{
    return 1 + 2 * DIFFERENCE_SIZE + width * sizeof(uint32_t);
}

static bool is_predicted(const struct header *header)
{
    return header->differences[0].order > 0 || header->differences[1].order > 0;
}

static void put_header(const struct header *header, uint8_t *out)
{
    *out++ = (uint8_t)header->width;
    for (int i = 0; i < 2; i++, out += DIFFERENCE_SIZE) {
        uint32_t lag = (uint32_t)header->differences[i].lag;
        out[0] = (uint8_t)header->differences[i].order;
        memcpy(out + 1, &lag, sizeof lag);
    }
    memcpy(out, header->sizes, header->width * sizeof *header->sizes);
}

static bool get_header(struct cursor *cursor, size_t plain_size, struct header *header)
{
    const uint8_t *in = cursor_bytes(cursor, header_size(0));
    if (!in)
        return false;
    size_t width = header->width = *in++;
    for (int i = 0; i < 2; i++, in += DIFFERENCE_SIZE) {
        uint32_t lag;
        memcpy(&lag, in + 1, sizeof lag);
        header->differences[i] = (struct difference){lag, in[0]};
        if (in[0] > MAX_ORDER || lag == 0 || lag > (i == 0 ? MAX_SHORT_LAG : plain_size))
            return false;
    }
    if (width == 0 || width > MAX_WIDTH || (width & (width - 1)) || plain_size % width ||
        !(in = cursor_bytes(cursor, width * sizeof *header->sizes)))
        return false;
    memcpy(header->sizes, in, width * sizeof *header->sizes);
    return true;
}

/* Whether a sample shows the bytes to be so evenly spread that coding them would gain under 3%. */
static bool looks_even(const uint8_t *plane, size_t count)
{
    enum { RUN = 16, RUNS = 64, SAMPLE = RUN * RUNS };
    uint16_t histogram[256] = {0};
    size_t total = count < SAMPLE ? count : SAMPLE;
    for (size_t run = 0; run * RUN < total; run++) {
        size_t start =
            count <= SAMPLE ? run * RUN : (hash_mix(run + 1) >> 32) * (count - RUN) >> 32;
        for (size_t i = start; i < start + RUN && i < count; i++)
            histogram[plane[i]]++;
    }
    /* A sample's entropy falls short of the truth by about 255 / (2 ln 2 * its size). */
    return predictor_entropy(histogram, total) + 184.0 / (double)total > 7.8;
}

/* Whether the plane seems to repeat itself: does a piece from its far end come earlier too? */
static bool looks_repetitive(const uint8_t *plane, size_t count)
{
    size_t start = count - count / 7;
    return count < 16 * (size_t)NEEDLE || memmem(plane, start + NEEDLE - 1, plane + start, NEEDLE);
}

static cairn_status open_contexts(struct planes_workspace *workspace)
{
    if (!workspace->matcher)
        workspace->matcher = ZSTD_createCCtx();
    if (!workspace->coder && (workspace->coder = ZSTD_createCCtx()) != NULL) {
        /* Chance matches in near-noise cost more bits than they save, and most of the time. */
        ZSTD_CCtx_setParameter(workspace->coder, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(workspace->coder, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(workspace->coder, ZSTD_c_hashLog, 6);
    }
    return workspace->matcher && workspace->coder ? CAIRN_OK : error_memory();
}

/* If zstd does better than the `*size` bytes that `*stored` has, makes `frame` the stored form. */
static cairn_status try_zstd(ZSTD_CCtx *context, const uint8_t *plane, size_t count, uint8_t *frame,
                             const uint8_t **stored, uint32_t *size)
{
    size_t result = ZSTD_compress2(context, frame, ZSTD_compressBound(count), plane, count);
    if (ZSTD_isError(result))
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation
                   ? error_memory()
                   : error_set(CAIRN_ERR_IO, "zstd failed: %s", ZSTD_getErrorName(result));
    if (result < *size) {
        *stored = frame;
        *size = (uint32_t)result;
    }
    return CAIRN_OK;
}

/* Stores the plane at `out`, which is not after it. */
static cairn_status encode_plane(struct planes_workspace *workspace, bool opaque, int level,
                                 const uint8_t *plane, size_t count, uint8_t *out, uint32_t *size)
{
    const uint8_t *stored = plane;
    cairn_status status = CAIRN_OK;
    *size = memcmp(plane, plane + 1, count - 1) ? (uint32_t)count : 1;
    if (*size >= FEWEST_TO_COMPRESS) {
        size_t bound = ZSTD_compressBound(count);
        uint8_t *frames = buffer_room(&workspace->scratch, 2 * bound);
        if (!frames)
            return error_memory();
        bool match = opaque || level != 1 || looks_repetitive(plane, count);
        if (match)
            status = try_zstd(workspace->matcher, plane, count, frames, &stored, size);
        if (!status && (!match || level > 1) && !looks_even(plane, count))
            status = try_zstd(workspace->coder, plane, count, frames + bound, &stored, size);
    }
    if (stored != out)
        memmove(out, stored, *size);
    return status;
}

cairn_status planes_encode(struct planes_workspace *workspace, const struct planes_block *block,
                           int level, const void *plain, void *encoded, size_t *encoded_size)
{
    struct header header = {.width =
                                block->size / block->width < FEWEST_TO_SPLIT ? 1 : block->width};
    size_t count = block->size / header.width;
    cairn_status status = open_contexts(workspace);
    if (status)
        return status;
    ZSTD_CCtx_setParameter(workspace->matcher, ZSTD_c_compressionLevel, level);

    predictor_choose(plain, block->region, header.width, header.differences);
    if (is_predicted(&header)) {
        void *residuals = buffer_room(&workspace->scratch, block->size);
        if (!residuals)
            return error_memory();
        block->kernels->subtract(plain, count, header.width, header.differences, residuals);
        plain = residuals;
    }

    /* The planes start where they would lie if none shrank. The noisy ones come first, and stay. */
    uint8_t *out = (uint8_t *)encoded + header_size(header.width);
    uint8_t *planes[MAX_WIDTH];
    for (size_t k = 0; k < header.width; k++)
        planes[k] = out + k * count;
    block->kernels->split(plain, count, header.width, planes);
    for (size_t k = 0; !status && k < header.width; k++) {
        status = encode_plane(workspace, header.width == 1, level, planes[k], count, out,
                              &header.sizes[k]);
        out += header.sizes[k];
    }
    put_header(&header, encoded);
    *encoded_size = (size_t)(out - (uint8_t *)encoded);
    return status;
}

static cairn_status malformed(void)
{
    return error_set(CAIRN_ERR_CORRUPT, "it is not valid " PLANES_NAME " data");
}

cairn_status planes_decode(struct planes_workspace *workspace, const struct kernels *kernels,
                           struct cursor encoded, void *plain, size_t size)
{
    struct header header;
    const uint8_t *planes[MAX_WIDTH];
    if (!get_header(&encoded, size, &header))
        return malformed();
    if (!workspace->decoder)
        workspace->decoder = ZSTD_createDCtx();
    uint8_t *scratch = buffer_room(&workspace->scratch, size);
    if (!workspace->decoder || !scratch)
        return error_memory();

    size_t count = size / header.width;
    for (size_t k = 0; k < header.width; k++) {
        const uint8_t *stored = planes[k] = cursor_bytes(&encoded, header.sizes[k]);
        if (!stored)
            return malformed();
        if (header.sizes[k] == count)
            continue;
        if (header.sizes[k] == 1)
            memset(scratch, *stored, count);
        else if (ZSTD_decompressDCtx(workspace->decoder, scratch, count, stored, header.sizes[k]) !=
                 count)
            return malformed();
        planes[k] = scratch;
        scratch += count;
    }
    if (encoded.left > 0)
        return malformed();
    kernels->join(planes, count, header.width, plain);
    if (is_predicted(&header))
        kernels->accumulate(plain, count, header.width, header.differences);
    return CAIRN_OK;
}

void planes_free(struct planes_workspace *workspace)
{
    ZSTD_freeCCtx(workspace->matcher);
    ZSTD_freeCCtx(workspace->coder);
    ZSTD_freeDCtx(workspace->decoder);
    buffer_free(&workspace->scratch);
    *workspace = (struct planes_workspace){0};
}
