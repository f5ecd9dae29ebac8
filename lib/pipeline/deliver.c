#include "pipeline/deliver.h"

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

static cairn_status deliver(const struct reader_job *job, struct lane *lane,
                            struct read_block *block, const int64_t *box, struct span stored,
                            char *plain)
{
    const struct kernels *kernels = job->pipeline->kernels;
    const struct view *first = block->target_count ? reads_target(job->plan, block, 0) : NULL;
    const bool transformed = job->chain && !chain_is_empty(job->chain);
    const int ndim = block->chunk->ndim;
    int64_t piece[BOX_MAX_LENGTH];
    int64_t strides[MAX_NDIM];
    const struct region region = {ndim, piece, cairn_dtype_size(block->chunk->dtype),
                                  reader_streams(job->plan)};
    block->plain = transformed ? plain : stored.text;

    /* Mostly the stored bytes all go to one place, and are checksummed on their way there. */
    const bool whole = !transformed && first && box_intersect(ndim, box, first->box, piece) &&
                       box_cells(ndim, piece) == box_cells(ndim, box);
    cairn_status status =
        check_stored(reads_extent(block), stored.text,
                     whole ? strided_scatter_checksum(kernels, region, first, stored.text)
                           : kernels->checksum(stored.text, stored.size));
    if (!status && transformed)
        status = chain_decode(job->chain, &lane->codec, kernels, stored, plain, block->plain_size);
    const struct view from =
        view_packed(ndim, box, region.element_size, (char *)block->plain, strides);
    for (size_t i = whole; !status && i < block->target_count; i++)
        if (box_intersect(ndim, box, reads_target(job->plan, block, i)->box, piece))
            strided_copy(kernels, region, reads_target(job->plan, block, i), &from);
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
