/* Random states go from N ranks to M, and are compared with the oracle.
 *
 * All ranks draw the same numbers, and each keeps the pieces that fall to it. TEST_SEED is the
 * first seed and TEST_CASES their number, so a failure repeats with TEST_SEED=ITS_SEED
 * TEST_CASES=1. */
#include "support/dealer.h"
#include "support/disk.h"

#include "runtime/context.h"

enum { MOST_RANKS = 8, MOST_TENSORS = 4, DEFAULT_CASES = 700 };

#define pick(...) pick_from((const char *const[]){__VA_ARGS__, NULL})

static const char *pick_from(const char *const *choices)
{
    int count = 1;
    while (choices[count])
        count++;
    return choices[below(count)];
}

static const char *random_options(bool saving)
{
    const char *buffer = pick("64KiB", "64KiB", "100000", "256KiB", "1MiB", "64MiB");
    const char *threads = pick("auto", "0", "1", "2", "3");
    const char *io = pick("auto", "buffered", "buffered", "direct");
    const char *common = new_text("buffer=%s,threads=%s,io=%s", buffer, threads, io);
    if (!saving)
        return new_text("%s,cast=true", common);
    const char *compression = pick("none", "zstd");
    const char *level = pick("1", "1", "-5", "3", "7");
    const char *extensions =
        pick("none", "none", "none", "mask/1", "stream.zstd/1", "stream.zstd+mask");
    const char *files = pick("auto", "rank", "node", "2");
    const char *replicas = pick("check", "check", "trust");
    return new_text("%s,compression=%s,level=%s,extensions=%s,files=%s,replicas=%s,sync=false",
                    common, compression, level, extensions, files, replicas);
}

static cairn_status mask(void *user, const char *version, cairn_read_fn *read, void *source,
                         cairn_write_fn *write, void *sink)
{
    unsigned char bytes[777];
    (void)user;
    (void)version;
    for (;;) {
        size_t size = 0;
        cairn_status status = read(source, bytes, sizeof bytes, &size);
        for (size_t i = 0; i < size; i++)
            bytes[i] ^= 0x3c;
        if (!status && size > 0)
            status = write(sink, bytes, size);
        if (status || size == 0)
            return status;
    }
}

static void vary_internals(cairn_context *varied)
{
    const bool portable = one_in(3);
    const size_t limit = one_in(4) ? 500 + (size_t)below(3000) : (size_t)1 << 30;
    const int fan_in = one_in(2) ? 2 + (int)below(2) : 64;
    const int team_size = one_in(3) ? 1 + (int)below(3) : TEAM_MAX_SIZE;
    if (varied) {
        assert_ok(comm_form_teams(&varied->comm, team_size));
        varied->pipeline.kernels = portable ? &portable_kernels : kernels_best();
        varied->comm.message_limit = limit;
        varied->comm.fan_in = fan_in;
    }
}

static void run_case(cairn_context *const *contexts, int most, long seed)
{
    struct tensor tensors[MOST_TENSORS];
    seed_randomness((uint64_t)seed);
    const int count = 1 + (int)below(MOST_TENSORS);
    for (int i = 0; i < count; i++)
        tensors[i] = random_tensor(i, i > 0 ? &tensors[i - 1] : NULL);

    const int savers = 1 + (int)below(most);
    const char *saving = random_options(true);
    const bool saved_twice = one_in(4);
    const bool in_background = one_in(3);
    struct scene *source = deal_for_saving(tensors, count, savers);
    describe_case("seed %ld, saving on %d with %s", seed, savers, saving);
    vary_internals(contexts[savers]);
    if (contexts[savers]) {
        source->generation = 1;
        if (saved_twice) /* so that the save under test has a cached plan */
            assert_ok(scene_save(contexts[savers], source, "checkpoint", "sync=false"));
        source->generation = 0;
        scene_fill(source);
        assert_ok((in_background ? cairn_save_async : cairn_save)(contexts[savers], source->state,
                                                                  "checkpoint", saving));
        assert_filled(source);
        scene_wipe(source);
        assert_ok(cairn_wait(contexts[savers]));
    }
    meet();

    const int loaders = 1 + (int)below(most);
    const char *loading = random_options(false);
    const struct scene *target = deal_for_loading(tensors, count, loaders);
    const bool verified = one_in(3);
    describe_case("seed %ld, saved on %d with %s, loading on %d with %s", seed, savers, saving,
                  loaders, loading);
    vary_internals(contexts[loaders]);
    if (contexts[loaders]) {
        assert_loads(contexts[loaders], target, "checkpoint", loading);
        if (verified)
            assert_ok(cairn_verify(open_checkpoint(contexts[loaders], "checkpoint", loading)));
    }
    meet();
}

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

TEST(any_state_loads_with_any_split_and_memory_layout)
{
    cairn_context *contexts[MOST_RANKS + 1] = {0};
    const int most = ranks < MOST_RANKS ? ranks : MOST_RANKS;
    for (int size = 1; size <= most; size++) {
        contexts[size] = new_context(size, NULL);
        if (contexts[size])
            assert_ok(cairn_register_extension(contexts[size], "mask/1", mask, mask, NULL));
    }
    const long first = setting("TEST_SEED", 1);
    for (long seed = first; seed < first + setting("TEST_CASES", DEFAULT_CASES); seed++) {
        const size_t mark = release_mark();
        run_case(contexts, most, seed);
        release_since(mark);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RANK_TEST(any_state_loads_with_any_split_and_memory_layout)};
    return run_on_ranks("property", 1, tests);
}
