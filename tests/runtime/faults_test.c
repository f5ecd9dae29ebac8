/* A failure on one rank is a failure on all, and costs nothing that was saved before. */
#include "support/disk.h"
#include "support/faults.h"
#include "support/scene.h"

static const char *const ways[] = {
    "buffer=64KiB,threads=0",
    "buffer=1MiB,threads=2,compression=zstd,extensions=stream.zstd/1,files=node,io=direct",
};

/* A split tensor, a replicated one and a value, so that every step of an operation has work. */
static struct scene *sample(int axis)
{
    static int64_t step = 7;
    struct piece field = whole("field", CAIRN_F64, 48, 60);
    field.content = PATCHY;
    struct scene *scene = scene_of(share(field, axis, ranks, rank));
    scene_add(scene, whole("table", CAIRN_I32, 1500));
    assert_ok(cairn_add_scalar(scene->state, "step", CAIRN_I64, &step));
    return scene;
}

static struct scene *saved_sample(const char *options)
{
    struct scene *scene = sample(0);
    faults_install(context);
    assert_ok(scene_save(context, scene, "c", options));
    return scene;
}

static void assert_blames(int victim)
{
    assert_error_says(new_text("rank %d: ", victim));
}

/* Nothing but one manifest, and the data files that it names. */
static void assert_tidy(void)
{
    const size_t mark = release_mark();
    const cairn_summary *summary = cairn_describe(open_checkpoint(context, "c", NULL));
    assert_that((int64_t)count_files("c/*") == 1 + summary->files);
    release_since(mark);
    assert_that(faults_open_files() == 0);
    meet();
}

static void assert_next_save_works(struct scene *scene, const char *options)
{
    faults_clear();
    scene->generation++;
    assert_ok(scene_save(context, scene, "c", options));
    assert_tidy();
}

/* Overwrites under a fault, and expects the old checkpoint to stand. */
static void assert_survives(int victim, struct fault fault, cairn_status wanted, const char *cause)
{
    struct scene *scene = saved_sample(NULL);
    faults_set_on(victim, fault);
    scene->generation = 1;
    assert_status(scene_save(context, scene, "c", NULL), wanted);
    assert_unanimous(wanted);
    assert_blames(victim);
    assert_error_says(cause, fault.path, strerror(fault.error));
    assert_null(cairn_last_report(context));
    faults_clear();
    assert_tidy();
    scene->generation = 0;
    assert_loads(context, scene, "c", NULL);
    assert_next_save_works(scene, NULL);
    assert_loads(context, scene, "c", NULL);
}

TEST(a_directory_that_cannot_be_made_fails_all_ranks_and_leaves_nothing)
{
    struct scene *scene = sample(0);
    faults_install(context);
    faults_set_on(0, (struct fault){CALL_MAKE_DIRECTORY, "a/b/c", EACCES, .times = 1});
    assert_status(scene_save(context, scene, "a/b/c", NULL), CAIRN_ERR_IO);
    assert_error_says("rank 0: ", "a/b/c", strerror(EACCES));
    assert_int_equal(count_files("*"), 0);
    meet();
    assert_ok(scene_save(context, scene, "a/b/c", NULL));
    assert_loads(context, scene, "a/b/c", NULL);
}

TEST(a_first_save_that_fails_leaves_nothing)
{
    faults_install(context);
    faults_set_on(2, (struct fault){CALL_WRITE, "data-", ENOSPC, .times = ALWAYS});
    assert_status(scene_save(context, sample(0), "a/b", NULL), CAIRN_ERR_NO_SPACE);
    assert_int_equal(count_files("*"), 0);
}

TEST(a_manifest_that_cannot_be_written_fails_all_ranks)
{
    assert_survives(0, (struct fault){CALL_WRITE, "manifest", ENOSPC, .times = ALWAYS},
                    CAIRN_ERR_NO_SPACE, "writing");
}

TEST(a_quota_error_that_shows_only_at_sync_is_not_retried)
{
    assert_survives(2, (struct fault){CALL_SYNC, "data-", EDQUOT, .times = 1}, CAIRN_ERR_NO_SPACE,
                    "syncing");
    assert_survives(0, (struct fault){CALL_SYNC, "manifest", EDQUOT, .times = 1},
                    CAIRN_ERR_NO_SPACE, "syncing");
}

TEST(a_quota_error_that_shows_only_at_close_is_not_lost)
{
    assert_survives(2, (struct fault){CALL_CLOSE, "data-", EDQUOT, .times = 1}, CAIRN_ERR_NO_SPACE,
                    "closing");
    assert_survives(0, (struct fault){CALL_CLOSE, "manifest-", EDQUOT, .times = 1},
                    CAIRN_ERR_NO_SPACE, "closing");
}

TEST(a_directory_that_one_rank_sees_late_is_waited_for)
{
    struct scene *scene = sample(0);
    faults_install(context);
    faults_set_on(1, (struct fault){CALL_OPEN, "new/", ENOENT, .times = 3});
    assert_ok(scene_save(context, scene, "new", NULL));
    assert_int_equal(sum_over_ranks(observed.failures), 3);
    assert_loads(context, scene, "new", NULL);
}

TEST(a_directory_that_one_rank_never_sees_fails_all_after_a_bounded_wait)
{
    faults_install(context);
    faults_set_on(1, (struct fault){CALL_OPEN, "new", ENOENT, .times = ALWAYS});
    assert_status(scene_save(context, sample(0), "new", NULL), CAIRN_ERR_IO);
    assert_error_says("rank 1: ", "new/", "same directory");
    assert_in_range(max_over_ranks((int64_t)observed.paused), 1, 120);
    assert_int_equal(count_files("*"), 0);
}

/* The table has no lock, link or rename flag to refuse: the library cannot ask for one. */
TEST(everything_works_where_queues_advice_and_direct_io_are_refused)
{
    const struct fault refusals[] = {
        {CALL_OPEN_DIRECT, NULL, EINVAL, .times = ALWAYS, .no_queue = true, .no_advice = true},
        {CALL_OPEN_DIRECT, NULL, EINVAL, .times = ALWAYS},
        {.no_queue = true},
    };
    struct scene *scene = sample(0);
    faults_install(context);
    for (size_t i = 0; i < LENGTH(refusals); i++) {
        faults_set(refusals[i]);
        scene->generation++;
        assert_ok(scene_save(context, scene, "c", "io=direct,files=2,buffer=128KiB"));
        assert_false(refusals[i].calls && cairn_last_report(context)->direct);
        assert_loads(context, scene, "c", "io=direct");
        assert_ok(cairn_verify(open_checkpoint(context, "c", "io=direct")));
    }
}

TEST(short_and_interrupted_transfers_are_carried_on)
{
    struct scene *scene = sample(0);
    faults_install(context);
    for (size_t i = 0; i < LENGTH(ways); i++) {
        for (int after = 0; after < 4; after++) {
            const struct fault fault = {
                CALL_READ | CALL_WRITE | CALL_OPEN, NULL, EINTR, 3 * after, 3, .most_bytes = 1000};
            scene->generation++;
            faults_set(fault);
            assert_ok(scene_save(context, scene, "c", ways[i]));
            faults_set(fault);
            assert_loads(context, scene, "c", ways[i]);
        }
    }
}

TEST(a_rename_that_happened_but_reported_failure_commits)
{
    struct scene *scene = saved_sample(NULL);
    faults_set((struct fault){CALL_RENAME, NULL, ENOENT, .times = 1, .performed = true});
    scene->generation++;
    assert_ok(scene_save(context, scene, "c", NULL));
    assert_loads(context, scene, "c", NULL);
    assert_tidy();
}

TEST(a_failed_clean_up_fails_no_save_and_the_next_makes_it_good)
{
    struct scene *scene = saved_sample(NULL);
    faults_set((struct fault){CALL_REMOVE, NULL, EACCES, .times = ALWAYS});
    scene->generation++;
    assert_ok(scene_save(context, scene, "c", NULL));
    assert_int_equal(count_files("c/data-*"), 2 * ranks);
    assert_loads(context, scene, "c", NULL);
    assert_next_save_works(scene, NULL);
}

TEST(sync_false_syncs_nothing)
{
    struct scene *scene = saved_sample(NULL);
    assert_true(observed.syncs > 0);
    faults_clear();
    assert_ok(scene_save(context, scene, "a/b", "sync=false"));
    assert_int_equal(observed.syncs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(a_directory_that_cannot_be_made_fails_all_ranks_and_leaves_nothing),
        RANK_TEST(a_first_save_that_fails_leaves_nothing),
        RANK_TEST(a_manifest_that_cannot_be_written_fails_all_ranks),
        RANK_TEST(a_quota_error_that_shows_only_at_sync_is_not_retried),
        RANK_TEST(a_quota_error_that_shows_only_at_close_is_not_lost),
        RANK_TEST(a_directory_that_one_rank_sees_late_is_waited_for),
        RANK_TEST(a_directory_that_one_rank_never_sees_fails_all_after_a_bounded_wait),
        RANK_TEST(everything_works_where_queues_advice_and_direct_io_are_refused),
        RANK_TEST(short_and_interrupted_transfers_are_carried_on),
        RANK_TEST(a_rename_that_happened_but_reported_failure_commits),
        RANK_TEST(a_failed_clean_up_fails_no_save_and_the_next_makes_it_good),
        RANK_TEST(sync_false_syncs_nothing),
    };
    return run_on_ranks("faults", 4, tests);
}
