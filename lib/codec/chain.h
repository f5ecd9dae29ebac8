/* The transforms between a block's plain bytes and its stored ones:
 *
 *     plain -> [compression] -> append the checksum of plain -> [extensions, in order] -> stored
 *
 * That checksum catches a decoder that goes wrong, or is given the wrong key. It goes through the
 * extensions so that it tells nothing of what they encrypt. An empty chain stores plain bytes. */
#ifndef CAIRN_CODEC_CHAIN_H
#define CAIRN_CODEC_CHAIN_H

#include "base/options.h"
#include "codec/planes.h"
#include "codec/registry.h"

enum { CHAIN_MAX_EXTENSIONS = 8, CHAIN_MAX_GROWTH = PLANES_MAX_HEADER + 8 };
enum { CHAIN_TEXT_SIZE = (CHAIN_MAX_EXTENSIONS + 1) * DESCRIPTOR_SIZE };

struct chain {
    bool compress;
    int level;
    int count;
    struct extension extensions[CHAIN_MAX_EXTENSIONS];
};

/* One thread's memory. Zeroed, it is ready. */
struct chain_workspace {
    struct planes_workspace planes;
    struct buffer stages[2];
};

cairn_status chain_for_save(const struct registry *registry, const struct options *options,
                            struct chain *chain);
/* From what chain_describe gave when the checkpoint was saved. */
cairn_status chain_for_load(const struct registry *registry, const char *descriptors,
                            struct chain *chain);
/* The descriptors, joined by "+". */
void chain_describe(const struct chain *chain, char text[CHAIN_TEXT_SIZE]);

static inline bool chain_is_empty(const struct chain *chain)
{
    return !chain->compress && chain->count == 0;
}

/* For a chain that is not empty. `room` holds the block and CHAIN_MAX_GROWTH more; `stored` is left
 * either there or in the workspace. */
cairn_status chain_encode(const struct chain *chain, struct chain_workspace *workspace,
                          const struct planes_block *block, const void *plain, void *room,
                          struct span *stored);
/* Gives the `size` plain bytes, in `room` or within `stored`. The caller compares their checksum
 * with the one that was saved, as it copies them. */
cairn_status chain_decode(const struct chain *chain, struct chain_workspace *workspace,
                          const struct kernels *kernels, struct span stored, void *room,
                          size_t size, const void **plain, uint64_t *checksum);
void chain_free_workspace(struct chain_workspace *workspace);

#endif
