/* Chunks that leave gaps or overlap, as those of AMR and of shared nodes do. */
#include "support/allocations.h"
#include "support/scene.h"

static const int64_t vast = (int64_t)1 << 60;

/* The boxes lie far apart, in a shape of 2^180 cells. */
static struct piece patch(int number)
{
    struct piece piece = whole("level", CAIRN_F64, vast, vast, vast);
    for (int axis = 0; axis < 3; axis++)
        piece = range(piece, axis, (int64_t)(scramble(3 * (uint64_t)number + (uint64_t)axis) >> 5),
                      2 + number % 3);
    piece.flags = CAIRN_SPARSE;
    return piece;
}

static int patches_of(int holder)
{
    return holder == 1 ? 0 : 300 + holder;
}

static void save_patches(void)
{
    struct scene *scene = new_scene();
    for (int i = 0; i < patches_of(rank); i++)
        scene_add(scene, patch(1000 * rank + i));
    assert_ok(scene_save(context, scene, "c", NULL));
}

/* Returns how many boxes this rank took. */
static int64_t rebuild(cairn_context *loader)
{
    int64_t first;
    int64_t count;
    struct scene *scene = new_scene();
    cairn_checkpoint *checkpoint = open_checkpoint(loader, "c", NULL);
    const cairn_entry *entry = cairn_find(checkpoint, "level");
    assert_ok(cairn_share_chunks(checkpoint, "level", &first, &count));
    for (int64_t i = first; i < first + count; i++) {
        struct piece piece = whole_piece("level", CAIRN_F64, 3, entry->shape);
        assert_ok(cairn_chunk_at(checkpoint, entry, i, piece.offsets, piece.sizes, NULL));
        scene_add(scene, piece);
    }
    assert_ok(cairn_read(checkpoint, scene->state));
    assert_filled(scene);
    assert_int_equal(entry->bytes, cairn_last_report(loader)->bytes);
    assert_ok(cairn_verify(checkpoint));
    return count;
}

TEST(a_restart_rebuilds_its_boxes_and_nothing_follows_the_shape)
{
    cairn_context *fewer = new_context(2, NULL);
    allocations_peak();
    save_patches();
    assert_int_equal(rebuild(context), patches_of(rank));
    if (fewer)
        assert_int_equal(rebuild(fewer), 301);
    assert_in_range(allocations_peak(), 1, 4 << 20);
}

TEST(a_cell_that_was_never_stored_is_named_before_memory_is_written)
{
    struct piece piece = patch(2000);
    save_patches();
    piece.flags = 0;
    piece.sizes[1] += rank == 1;
    const struct scene *scene = scene_of(piece);
    assert_status(scene_load(context, scene, "c", NULL), CAIRN_ERR_MISMATCH);
    assert_error_says("rank 1: ", "\"level\"", "never stored", "CAIRN_SPARSE",
                      new_text(",%lld,", (long long)patch(2000).offsets[1] + 4));
    assert_wiped(scene);
}

static cairn_status save_ranges(uint32_t flags, int64_t step, int64_t size)
{
    struct piece piece = range(whole("u", CAIRN_I32, 2 * step + size), 0, rank * step, size);
    piece.flags = flags;
    piece.tint = (unsigned char)(1 + rank);
    return scene_save(context, scene_of(piece), "c", NULL);
}

TEST(each_flag_allows_its_own_fault_alone)
{
    assert_ok(save_ranges(CAIRN_SPARSE, 4, 3));
    assert_ok(save_ranges(CAIRN_OVERLAP, 4, 5));
    assert_status(save_ranges(CAIRN_SPARSE, 4, 5), CAIRN_ERR_LAYOUT);
    assert_error_says("\"u\"", "overlap", "CAIRN_OVERLAP");
    assert_status(save_ranges(CAIRN_OVERLAP, 4, 3), CAIRN_ERR_LAYOUT);
    assert_error_says("\"u\"", "[3]", "CAIRN_SPARSE");
}

TEST(a_saved_box_has_its_own_shared_nodes_and_elsewhere_the_first_wins)
{
    struct piece piece = whole("u", CAIRN_I32, 7);
    assert_ok(save_ranges(CAIRN_OVERLAP, 2, 3));
    piece.tints = (unsigned char[]){1, 1, 1, 2, 2, 3, 3};
    assert_loads(context, scene_of(piece), "c", NULL);
    piece = range(whole("u", CAIRN_I32, 7), 0, 2 * (2 - rank), 3);
    piece.tint = (unsigned char)(3 - rank);
    assert_loads(context, scene_of(piece), "c", NULL);
}

TEST(equal_boxes_are_replicas_even_where_chunks_may_overlap)
{
    assert_status(save_ranges(CAIRN_OVERLAP, 0, 3), CAIRN_ERR_LAYOUT);
    assert_error_says("\"u\"", "differ");
}

TEST(a_cached_plan_does_not_hide_a_change_of_flags)
{
    assert_ok(save_ranges(CAIRN_SPARSE, 4, 3));
    assert_status(save_ranges(0, 4, 3), CAIRN_ERR_LAYOUT);
}

TEST(only_a_sparse_tensor_may_have_a_shape_of_2_to_the_63_bytes)
{
    struct piece piece = patch(rank);
    piece.flags = 0;
    assert_status(scene_save(context, scene_of(piece), "c", NULL), CAIRN_ERR_LIMIT);
    assert_error_says("\"level\"", "2^63");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(a_restart_rebuilds_its_boxes_and_nothing_follows_the_shape),
        RANK_TEST(a_cell_that_was_never_stored_is_named_before_memory_is_written),
        RANK_TEST(each_flag_allows_its_own_fault_alone),
        RANK_TEST(a_saved_box_has_its_own_shared_nodes_and_elsewhere_the_first_wins),
        RANK_TEST(equal_boxes_are_replicas_even_where_chunks_may_overlap),
        RANK_TEST(a_cached_plan_does_not_hide_a_change_of_flags),
        RANK_TEST(only_a_sparse_tensor_may_have_a_shape_of_2_to_the_63_bytes),
    };
    return run_on_ranks("sparse", 3, tests);
}
