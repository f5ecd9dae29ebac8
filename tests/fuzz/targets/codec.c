/* The transforms of a block, both ways, with both sets of kernels.
 *
 *     input = u8 flags, u8 width, u16 count, bytes
 *
 * To decode, the bytes are a stored block of `count` + 1 plain bytes. To encode, they are the plain
 * bytes, in rows of `count` + 1 numbers. */
#include "fuzz.h"

#include "codec/chain.h"

enum { WITH_PLANES = 1, WITH_STREAM = 2, ENCODE = 4, FLOATS = 8, BY_COLUMNS = 16, LEVEL_SHIFT = 5 };

static struct chain_workspace workspace;

/* The plain bytes and the checksum that came with them, for the caller to free; or NULL. */
static char *decode(const struct chain *chain, const struct kernels *kernels, struct span stored,
                    size_t size)
{
    char *room = exact_memory(size);
    char *result = NULL;
    const void *plain;
    uint64_t checksum;
    const cairn_status status =
        chain_decode(chain, &workspace, kernels, stored, room, size, &plain, &checksum);
    expect(!status || status == CAIRN_ERR_CORRUPT);
    if (!status) {
        result = memcpy(exact_memory(size + sizeof checksum), plain, size);
        memcpy(result + size, &checksum, sizeof checksum);
    }
    free(room);
    return result;
}

/* `original` may be NULL, if it is not known. */
static bool decodes_alike(const struct chain *chain, struct span stored, size_t size,
                          const void *original)
{
    char *portable = decode(chain, &portable_kernels, stored, size);
    char *best = decode(chain, kernels_best(), stored, size);
    const bool decodes = best != NULL;
    expect(best ? portable && !memcmp(portable, best, size + sizeof(uint64_t)) : !portable);
    expect(!original || (best && !memcmp(best, original, size)));
    free(portable);
    free(best);
    return decodes;
}

static void round_trip(const struct chain *chain, struct planes_block block, const char *bytes)
{
    char *plain = exact_copy((struct span){bytes, block.size});
    char *room = exact_memory(block.size + CHAIN_MAX_GROWTH);
    struct span stored;
    expect(!chain_encode(chain, &workspace, &block, plain, room, &stored));
    char *kept = exact_copy(stored);
    decodes_alike(chain, (struct span){kept, stored.size}, block.size, bytes);
    free(kept);
    free(room);
    free(plain);
}

bool fuzz_codec(struct span input)
{
    static const char *const descriptors[] = {
        "planes.zstd@cairn/1+stream.zstd/1+stream.zstd/1", [WITH_PLANES] = "planes.zstd@cairn/1",
        [WITH_STREAM] = "stream.zstd/1",
        [WITH_PLANES | WITH_STREAM] = "planes.zstd@cairn/1+stream.zstd/1"};
    struct cursor cursor = cursor_over(input.text, input.size);
    const uint64_t flags = cursor_unsigned(&cursor, 1);
    const size_t width = (size_t)1 << cursor_unsigned(&cursor, 1) % 4;
    const int64_t count = (int64_t)cursor_unsigned(&cursor, 2) + 1;
    const struct span bytes = {(const char *)cursor.next, cursor.left};
    struct chain chain;
    expect(!chain_for_load(&(struct registry){0}, descriptors[flags % ENCODE], &chain));
    if (!(flags & ENCODE))
        return decodes_alike(&chain, bytes, (size_t)count, NULL);

    const int64_t numbers = (int64_t)(bytes.size / width);
    if (numbers == 0)
        return false;
    const int64_t row = smaller(count, numbers);
    const int64_t box[] = {0, 0, numbers / row, row};
    const struct planes_block block = {
        numbers % 2 ? &portable_kernels : kernels_best(),
        {2, box, width, .column_major = flags & BY_COLUMNS},
        width,
        (size_t)box_cells(2, box) * width,
        flags & FLOATS,
    };
    chain.level = (int)(flags >> LEVEL_SHIFT) - 2;
    round_trip(&chain, block, bytes.text);
    return true;
}
