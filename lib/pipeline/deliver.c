#include "pipeline/deliver.h"

#include "codec/cast.h"

#include <inttypes.h>

static cairn_status check_stored(const struct extent *extent, const char *stored, uint64_t checksum)
{
    const char *padding = stored + extent->size;
    if (checksum != extent->checksum)
        return error_set(CAIRN_ERR_CORRUPT, "it is damaged, and fails its checksum");
    if (extent->padding && (*padding || memcmp(padding, padding + 1, extent->padding - 1) != 0))
        return error_set(CAIRN_ERR_CORRUPT, "the padding after it is damaged");
    return CAIRN_OK;
}

/* Returns the checksum of the plain bytes. Mostly they all go to one place, and it is worked out on
 * their way there. */
static uint64_t scatter(const struct reader_job *job, const struct read_block *block,
                        const int64_t *box)
{
    const struct kernels *kernels = job->pipeline->kernels;
    const struct view *first = block->target_count ? reads_target(job->plan, block, 0) : NULL;
    const int ndim = block->chunk->ndim;
    int64_t piece[BOX_MAX_LENGTH];
    int64_t strides[MAX_NDIM];
    const struct region region = pipeline_region(block->chunk, piece, reader_streams(job->plan));
    const bool whole = first && first->dtype == block->chunk->dtype &&
                       box_intersect(ndim, box, first->box, piece) &&
                       box_cells(ndim, piece) == box_cells(ndim, box);
    const uint64_t checksum = whole ? strided_scatter_checksum(kernels, region, first, block->plain)
                                    : kernels->checksum(block->plain, block->plain_size);
    const struct view from =
        strided_view(pipeline_region(block->chunk, box, false), block->plain, strides);
    for (size_t i = whole; i < block->target_count; i++)
        if (box_intersect(ndim, box, reads_target(job->plan, block, i)->box, piece))
            cast_copy(kernels, region, block->chunk->dtype, reads_target(job->plan, block, i),
                      &from);
    return checksum;
}

static cairn_status deliver(const struct reader_job *job, struct lane *lane,
                            struct read_block *block, const int64_t *box, struct span stored,
                            char *room)
{
    const struct kernels *kernels = job->pipeline->kernels;
    uint64_t saved;
    block->plain = stored.text;
    if (job->chain && chain_is_empty(job->chain))
        return check_stored(reads_extent(block), stored.text, scatter(job, block, box));
    cairn_status status =
        check_stored(reads_extent(block), stored.text, kernels->checksum(stored.text, stored.size));
    if (status || !job->chain)
        return status;
    status = chain_decode(job->chain, &lane->codec, kernels, stored, room, block->plain_size,
                          &block->plain, &saved);
    if (!status && scatter(job, block, box) != saved)
        return error_set(CAIRN_ERR_CORRUPT,
                         "it is stored intact, but does not decode to the bytes that were saved");
    return status;
}

cairn_status deliver_block(const struct reader_job *job, struct lane *lane,
                           struct read_block *block, const char *stored, char *plain)
{
    const struct stored_chunk *chunk = block->chunk;
    int64_t box[BOX_MAX_LENGTH];
    storage_block_box(chunk, block->index, box);
    cairn_status status =
        deliver(job, lane, block, box, (struct span){stored, reads_extent(block)->size}, plain);
    if (status)
        return error_set(status, "%s, at byte %" PRId64 ", the block \"%s\"%s: %s",
                         chunk->file->path, block->offset, chunk->key->text,
                         box_text(chunk->ndim, box).text, cairn_last_error());
    return CAIRN_OK;
}
