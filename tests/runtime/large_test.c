/* Sizes past the limits of an int and of one system call. Needs 5 GiB of memory and of disk. */
#include "support/disk.h"
#include "support/scene.h"

#define TWO_GIB ((int64_t)1 << 31)

static uint64_t word_at(int64_t index)
{
    return (uint64_t)index * 0x9e3779b97f4a7c15;
}

/* Saves the bytes as one chunk of rank 0's, and has every rank load them. */
static void check_size(int64_t bytes, const char *options)
{
    const size_t mark = release_mark();
    uint64_t *words = new_memory((size_t)bytes);
    cairn_state *state = new_state();
    describe_case("%lld bytes with %s", (long long)bytes, options);
    assert_ok(cairn_add_bytes(state, "blob", words, (size_t)bytes));
    for (int64_t i = 0; rank == 0 && i < bytes / 8; i++)
        words[i] = word_at(i);
    assert_ok(cairn_save(context, rank == 0 ? state : new_state(), "c", options));
    assert_true(cairn_last_report(context)->bytes == bytes);
    memset(words, 0, (size_t)bytes);
    assert_ok(cairn_load(context, state, "c", NULL));
    for (int64_t i = 0; i < bytes / 8; i++)
        assert_that(words[i] == word_at(i));
    release_since(mark);
}

TEST(a_chunk_of_just_under_and_just_over_2_gib_reaches_every_rank)
{
    check_size(TWO_GIB - 8, "io=buffered");
    check_size(TWO_GIB + 8, "io=auto");
    check_size(TWO_GIB + 8, "compression=zstd");
}

TEST(a_small_tensor_past_4_gib_in_its_file_loads)
{
    enum { ROW = 1 << 20, ROWS = 4100 };
    struct scene *scene = new_scene();
    const struct piece small = whole("small", CAIRN_F64, 5, 3);
    const void *cells = NULL;
    if (rank == 0) { /* one row of memory stands for all */
        assert_ok(cairn_add_tensor(scene->state, "filler",
                                   &(cairn_tensor){.dtype = CAIRN_U8,
                                                   .ndim = 2,
                                                   .shape = AXES(ROWS, ROW),
                                                   .data = new_memory(ROW),
                                                   .strides = AXES(0, 1)}));
        cells = scene_add(scene, small);
    }
    assert_ok(scene_save(context, scene, "c", "threads=0"));
    if (rank == 0)
        assert_true(find_bytes(find_file("c/data-*"), cells, 15 * sizeof(double)) > 2 * TWO_GIB);
    assert_loads(context, scene_of(small), "c", NULL);
    assert_ok(cairn_verify(open_checkpoint(context, "c", NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(a_chunk_of_just_under_and_just_over_2_gib_reaches_every_rank),
        RANK_TEST(a_small_tensor_past_4_gib_in_its_file_loads),
    };
    return run_on_ranks("large", 1, tests);
}
