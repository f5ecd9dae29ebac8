/* PyTorch's files, damaged at random, are read or refused: nothing crashes, hangs or leaks.
 * TEST_CASES is the number of mutations of each. */
#include "support/dealer.h"
#include "support/disk.h"

enum { DEFAULT_CASES = 250 };

/* What to open, and the file in it to damage. */
static const char *const victims[][2] = {
    {"2.14.1/dcp_nested", "/.metadata"},
    {"2.14.1/dcp_nested", "/__0_0.distcp"},
    {"2.1.2/dcp_layouts", "/__0_0.distcp"},
    {"2.14.1/dcp_mesh_2d", "/.metadata"},
    {"2.14.1/dcp_zstd", "/__0_0.distcp"},
    {"2.14.1/torch_save/checkpoint.pt", ""},
    {"2.14.1/streaming/state.stream", ""},
    {"2.14.1/safetensors_single/model.safetensors", ""},
    {"2.14.1/safetensors_index", "/model.safetensors.index.json"},
    {"2.14.1/safetensors_per_rank", "/shard-00002-model-00001-of-00001.safetensors"},
    {"2.4.1/pt2/model.pt2", ""},
    {"2.14.1/pt2/model.pt2", ""},
};

/* A CRC of 0 is not checked, so damage gets through to the parsers. */
static char *read_without_crcs(const char *path, size_t size)
{
    char *bytes = new_memory(size);
    FILE *file = fopen(path, "rb");
    assert_that(file && fread(bytes, 1, size, file) == size && fclose(file) == 0);
    for (size_t at = 0; at + 20 <= size; at++)
        if (!memcmp(bytes + at, "PK\1\2", 4))
            memset(bytes + at + 16, 0, 4);
    return bytes;
}

static void write_mutated(const char *path, const char *original, size_t size, int64_t changes)
{
    char *bytes = memcpy(new_memory(size), original, size);
    for (; changes > 0; changes--) {
        const size_t at = (size_t)below((int64_t)size - 8);
        if (one_in(4))
            memset(bytes + at, one_in(2) ? 0xff : 0, (size_t)1 << below(4));
        else if (one_in(3))
            memmove(bytes + at, bytes + below((int64_t)size - 8), 1 + (size_t)below(8));
        else
            bytes[at] = (char)(one_in(2) ? below(256) : bytes[at] + below(5) - 2);
    }
    FILE *file = fopen(path, "r+b");
    assert_that(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static cairn_status discard(void *sink __attribute__((unused)),
                            const void *data __attribute__((unused)),
                            size_t size __attribute__((unused)))
{
    return CAIRN_OK;
}

static cairn_status read_all(cairn_context *reader)
{
    cairn_checkpoint *checkpoint;
    cairn_status status = cairn_open(reader, "c", NULL, &checkpoint);
    for (size_t i = 0; !status && i < cairn_entry_count(checkpoint); i++) {
        const cairn_entry *entry = cairn_entry_at(checkpoint, i);
        if (entry->kind == CAIRN_KIND_OBJECT)
            cairn_get_object(checkpoint, entry->key, NULL, &(const char *){NULL});
    }
    if (!status)
        status = cairn_verify(checkpoint);
    if (!status && cairn_describe(checkpoint)->bytes < 1 << 20)
        status = cairn_copy_stream(checkpoint, discard, NULL, NULL);
    cairn_close(checkpoint);
    return status;
}

TEST(a_damaged_sample_is_read_or_refused)
{
    const long cases = setting("TEST_CASES", DEFAULT_CASES);
    cairn_context *reader = new_context(1, "threads=0,buffer=256KiB");
    for (size_t i = 0; reader && i < LENGTH(victims); i++) {
        const char *sample = new_text(SAMPLES "/%s", victims[i][0]);
        const char *path = new_text("c%s", victims[i][1]);
        long refused = 0;
        remove_tree("c");
        copy_tree(sample, "c");
        if (count_files(new_text("%s/.metadata", sample)))
            copy_tree(new_text("%s/.metadata", sample), "c/.metadata");
        const size_t size = (size_t)size_of_files(path);
        const char *original = read_without_crcs(path, size);
        for (long seed = 0; seed <= cases; seed++) {
            const size_t mark = release_mark();
            describe_case("%s%s, seed %ld", victims[i][0], victims[i][1], seed);
            seed_randomness((uint64_t)seed);
            write_mutated(path, original, size, seed ? 1 + below(4) : 0);
            const cairn_status status = read_all(reader);
            if (seed == 0 || status == CAIRN_ERR_MEMORY || status == CAIRN_ERR_ARGUMENT)
                assert_ok(status);
            refused += status != CAIRN_OK;
            release_since(mark);
        }
        assert_that(refused > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RANK_TEST(a_damaged_sample_is_read_or_refused)};
    return run_on_ranks("mutation", 1, tests);
}
