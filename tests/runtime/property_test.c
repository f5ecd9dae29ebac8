/* Random states go from N ranks to M, and are compared with the oracle.
 *
 * All ranks draw the same numbers, and each keeps the pieces that fall to it. TEST_SEED is the
 * first seed and TEST_CASES their number, so a failure repeats with TEST_SEED=ITS_SEED
 * TEST_CASES=1. */
#include "support/disk.h"
#include "support/scene.h"

#include "runtime/context.h"

enum { MOST_RANKS = 8, MOST_TENSORS = 4, DEFAULT_CASES = 500 };

static uint64_t randomness;

static int64_t below(int64_t limit)
{
    return (int64_t)(scramble(randomness++) % (uint64_t)limit);
}

static bool one_in(int odds)
{
    return below(odds) == 0;
}

#define pick(...) pick_from((const char *const[]){__VA_ARGS__, NULL})

static const char *pick_from(const char *const *choices)
{
    int count = 1;
    while (choices[count])
        count++;
    return choices[below(count)];
}

static struct piece random_tensor(int number)
{
    static const int64_t longest[] = {0, 40000, 260, 44, 17, 10};
    int64_t shape[MOST_AXES] = {0};
    const int ndim = (int)below(MOST_AXES + 1);
    const bool tiny = one_in(5);
    for (int axis = 0; axis < ndim; axis++)
        shape[axis] = one_in(40) ? 0 : one_in(10) ? 1 : 1 + below(tiny ? 4 : longest[ndim]);
    if (ndim == 2 && one_in(5)) { /* a few rows, each longer than a block */
        const int64_t long_axis = below(2);
        shape[long_axis] = 1 + below(9000);
        shape[1 - long_axis] = 1 + below(4);
    }
    const cairn_dtype any = (cairn_dtype)(1 + below(CAIRN_F4_E2M1FN_X2));
    const cairn_dtype dtype = one_in(4) ? CAIRN_F64 : one_in(5) ? CAIRN_F32 : any;
    struct piece tensor = whole_piece(new_text("t[%d]/v", number), dtype, ndim, shape);
    tensor.content = (enum content)below(CONTENT_COUNT);
    if (tensor.content == ZEROS && !one_in(4))
        tensor.content = SMOOTH;
    return tensor;
}

static struct piece in_random_memory(struct piece piece)
{
    const bool has_halo = one_in(3);
    const bool has_slack = one_in(4);
    piece.strided = one_in(3);
    piece.flags = !piece.strided && one_in(3) ? CAIRN_COLUMN_MAJOR : 0;
    for (int axis = 0; axis < piece.ndim; axis++) {
        piece.halo[axis] = has_halo ? below(piece.ndim > 3 ? 2 : 3) : 0;
        piece.slack[axis] = has_slack ? below(3) : 0;
        piece.reversed[axis] = piece.strided && one_in(4);
    }
    if (piece.strided) {
        piece.rotation = one_in(2) ? (int)below(MOST_AXES) : 0;
        piece.gap = one_in(2)   ? 0
                    : one_in(3) ? below(7)
                                : below(4) * (int64_t)width_of(piece.dtype);
    }
    return piece;
}

static void give(struct scene *scene, struct piece piece, int holder)
{
    piece = in_random_memory(piece);
    if (rank == holder)
        scene_add(scene, piece);
}

/* Tiles the piece by cutting it again and again. Cuts at its ends leave empty chunks. */
static void deal(struct scene *scene, struct piece piece, int holders, int depth)
{
    if (depth > 0 && piece.ndim > 0 && piece_bytes(&piece) > 0 && !one_in(6)) {
        const int axis = (int)below(piece.ndim);
        const int64_t start = piece.offsets[axis];
        const int64_t cut = below(piece.sizes[axis] + 1);
        deal(scene, range(piece, axis, start + cut, piece.sizes[axis] - cut), holders, depth - 1);
        deal(scene, range(piece, axis, start, cut), holders, depth - 1);
        return;
    }
    const bool everywhere = one_in(8);
    const int64_t owner = below(holders);
    for (int holder = 0; holder < holders; holder++)
        if (everywhere || holder == owner || one_in(12))
            give(scene, piece, holder);
}

static void deal_evenly(struct scene *scene, struct piece tensor, int holders)
{
    const int axis = (int)below(tensor.ndim);
    for (int holder = 0; holder < holders; holder++)
        give(scene, share(tensor, axis, holders, holder), holder);
}

/* Boxes that may overlap, and need not cover the tensor. */
static void ask_for_parts(struct scene *scene, struct piece tensor, int holders)
{
    for (int64_t count = below(2 * holders + 1); count > 0; count--) {
        struct piece part = tensor;
        for (int axis = 0; axis < tensor.ndim; axis++) {
            const int64_t start = below(tensor.shape[axis] + 1);
            const int64_t size = below(tensor.shape[axis] - start + 1);
            if (one_in(2))
                part = range(part, axis, start, size);
        }
        give(scene, part, (int)below(holders));
    }
}

static struct scene *random_scene(const struct piece *tensors, int count, int holders, bool loading)
{
    struct scene *scene = new_scene();
    for (int i = 0; i < count; i++) {
        if (loading && one_in(3))
            ask_for_parts(scene, tensors[i], holders);
        else if (tensors[i].ndim > 0 && one_in(3))
            deal_evenly(scene, tensors[i], holders);
        else
            deal(scene, tensors[i], holders, (int)below(6));
    }
    return scene;
}

static const char *random_options(bool saving)
{
    const char *buffer = pick("64KiB", "64KiB", "100000", "256KiB", "1MiB", "64MiB");
    const char *threads = pick("auto", "0", "1", "2", "3");
    const char *io = pick("auto", "buffered", "buffered", "direct");
    const char *common = new_text("buffer=%s,threads=%s,io=%s", buffer, threads, io);
    if (!saving)
        return common;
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
    if (varied) {
        varied->pipeline.kernels = portable ? &portable_kernels : kernels_best();
        varied->comm.message_limit = limit;
        varied->comm.fan_in = fan_in;
    }
}

static void run_case(cairn_context *const *contexts, int most, long seed)
{
    struct piece tensors[MOST_TENSORS];
    randomness = scramble((uint64_t)seed);
    const int count = 1 + (int)below(MOST_TENSORS);
    for (int i = 0; i < count; i++)
        tensors[i] = random_tensor(i);

    const int savers = 1 + (int)below(most);
    const char *saving = random_options(true);
    const bool saved_twice = one_in(4);
    const bool in_background = one_in(3);
    struct scene *source = random_scene(tensors, count, savers, false);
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
    const struct scene *target = random_scene(tensors, count, loaders, true);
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
