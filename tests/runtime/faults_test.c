/* A failure on one rank is a failure on all, and costs nothing that was saved before. */
#include "support/allocations.h"
#include "support/disk.h"
#include "support/faults.h"
#include "support/scene.h"

#include "runtime/context.h"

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

/* Rows that are appended and indexed, and chunks that overlap and leave gaps. */
static struct scene *irregular_sample(int axis)
{
    int64_t *rows = new_memory(2 * sizeof *rows);
    struct piece appended = share(whole("particles", CAIRN_F32, 30, 3), 0, ranks, rank);
    struct piece indexed = range(whole("nodes", CAIRN_F64, 2 * ranks), 0, 0, 2);
    struct piece patch = range(whole("patches", CAIRN_I32, 1000), 0, 5 * rank + axis, 7 - axis);
    rows[0] = (rank + axis) % ranks;
    rows[1] = 2 * ranks - 1 - rank;
    appended.flags = CAIRN_APPEND;
    indexed.rows = rows;
    patch.flags = CAIRN_SPARSE | CAIRN_OVERLAP;
    struct scene *scene = scene_of(appended);
    scene_add(scene, indexed);
    scene_add(scene, patch);
    indexed.key = "scattered";
    indexed.shape[0] = 1000;
    indexed.flags = CAIRN_SPARSE;
    scene_add(scene, indexed);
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

/* Every call and every allocation in turn */

struct injection {
    const char *name;
    void (*arm)(long nth);
    bool (*disarm)(void); /* whether it struck */
    cairn_status status;
};

static void arm_call(long nth)
{
    faults_set((struct fault){CALL_ANY, NULL, EIO, nth - 1, 1});
}

static bool disarm_call(void)
{
    const bool struck = observed.failures > 0;
    faults_clear();
    return struck;
}

static const struct injection bad_call = {"call", arm_call, disarm_call, CAIRN_ERR_IO};
static const struct injection bad_allocation = {"allocation", allocations_fail, allocations_recover,
                                                CAIRN_ERR_MEMORY};

struct trial {
    const struct injection *injection;
    const char *options;
    struct scene *scene;
    int victim;
    long nth;
    bool struck;
    long failures;
};

static void trial_begin(struct trial *trial)
{
    describe_case("%s %ld of rank %d, with %s", trial->injection->name, trial->nth, trial->victim,
                  trial->options);
    faults_clear();
    if (rank == trial->victim)
        trial->injection->arm(trial->nth);
}

/* An operation may shrug a fault off. If it does not, all ranks say the same about it. */
static void trial_end(struct trial *trial, cairn_status status)
{
    trial->struck = max_over_ranks(trial->injection->disarm());
    assert_unanimous(status);
    if (status) {
        assert_status(status, trial->struck ? trial->injection->status : CAIRN_OK);
        assert_blames(trial->victim);
        trial->failures++;
    }
}

static void try_saving(struct trial *trial, bool in_background)
{
    struct scene *scene = trial->scene;
    scene->generation++;
    plan_cache_clear(&context->cache);
    trial_begin(trial);
    scene_fill(scene);
    cairn_status status =
        (in_background ? cairn_save_async : cairn_save)(context, scene->state, "c", trial->options);
    if (!status)
        status = cairn_wait(context);
    const bool renamed = max_over_ranks(observed.commits);
    trial_end(trial, status);
    assert_that(status || renamed);
    scene->generation -= !renamed;
    assert_loads(context, scene, "c", NULL);
    assert_next_save_works(scene, trial->options);
}

static void try_save(struct trial *trial)
{
    try_saving(trial, false);
}

static void try_background_save(struct trial *trial)
{
    try_saving(trial, true);
}

static void try_load(struct trial *trial)
{
    trial_begin(trial);
    const cairn_status status = scene_load(context, trial->scene, "c", trial->options);
    trial_end(trial, status);
    if (!status)
        assert_filled(trial->scene);
    assert_that(faults_open_files() == 0);
}

static void try_verify(struct trial *trial)
{
    cairn_checkpoint *checkpoint = NULL;
    trial_begin(trial);
    cairn_status status = cairn_open(context, "c", trial->options, &checkpoint);
    if (!status)
        status = cairn_verify(checkpoint);
    cairn_close(checkpoint);
    trial_end(trial, status);
    assert_that(faults_open_files() == 0);
}

static void try_init(struct trial *trial)
{
    cairn_context *made = NULL;
    trial_begin(trial);
    const cairn_status status = cairn_init(MPI_COMM_WORLD, trial->options, &made);
    trial_end(trial, status);
    assert_that((made == NULL) == (status != CAIRN_OK));
    assert_ok(cairn_finalize(made));
}

static void sweep(void (*attempt)(struct trial *), const struct injection *injection)
{
    context->comm.fan_in = 2;
    faults_install(context);
    for (size_t way = 0; way <= LENGTH(ways); way++) {
        struct scene *(*make)(int) = way < LENGTH(ways) ? sample : irregular_sample;
        const char *options = ways[way % LENGTH(ways)];
        struct scene *scene = make(attempt != try_save && attempt != try_background_save);
        assert_ok(scene_save(context, make(0), "c", options));
        for (int victim = 0; victim < ranks; victim++) {
            struct trial trial = {injection, options, scene, victim, .struck = true};
            while (trial.struck) {
                const size_t mark = release_mark();
                trial.nth++;
                attempt(&trial);
                release_since(mark);
            }
            assert_that(trial.failures > 0);
        }
    }
}

TEST(any_io_call_or_allocation_of_a_background_save_may_fail_on_any_rank)
{
    sweep(try_background_save, &bad_call);
    sweep(try_background_save, &bad_allocation);
}

TEST(any_io_call_of_a_save_may_fail_on_any_rank)
{
    sweep(try_save, &bad_call);
}

TEST(any_io_call_of_a_load_may_fail_on_any_rank)
{
    sweep(try_load, &bad_call);
}

TEST(any_io_call_of_a_verify_may_fail_on_any_rank)
{
    sweep(try_verify, &bad_call);
}

TEST(any_allocation_of_a_save_may_fail_on_any_rank)
{
    sweep(try_save, &bad_allocation);
}

TEST(any_allocation_of_a_load_may_fail_on_any_rank)
{
    sweep(try_load, &bad_allocation);
}

TEST(any_allocation_of_a_verify_may_fail_on_any_rank)
{
    sweep(try_verify, &bad_allocation);
}

TEST(any_allocation_of_an_init_may_fail_on_any_rank)
{
    sweep(try_init, &bad_allocation);
}

#ifdef CAIRN_HAVE_PYTORCH
/* The same in PyTorch's formats */

static const char *const foreign_ways[] = {
    "format=dcp,buffer=64KiB,threads=0",
    "format=dcp,compression=zstd,buffer=1MiB,threads=2",
    "format=safetensors,buffer=64KiB,threads=0",
    "format=safetensors,shards=10000,threads=0",
    "format=safetensors,shards=rank,threads=0",
};

/* Saves to "d", or copies "c" there. A failure may come after the commit, so it leaves either.
 * Shards replace nothing, so for them the old checkpoint is none. */
static void try_replacing(struct trial *trial, bool copying)
{
    struct scene *scene = trial->scene;
    cairn_checkpoint *original = copying ? open_checkpoint(context, "c", NULL) : NULL;
    const bool has_old = !strstr(trial->options, "shards");
    if (has_old && scene->generation++ == 0) /* or else the last trial has left it standing */
        assert_ok(scene_save(context, scene, "d", trial->options));
    if (!has_old && rank == 0)
        remove_tree("d");
    scene->generation = 0;
    scene_fill(scene);
    plan_cache_clear(&context->cache);
    trial_begin(trial);
    const cairn_status status = copying ? cairn_copy(original, "d", trial->options)
                                        : cairn_save(context, scene->state, "d", trial->options);
    const bool renamed = max_over_ranks(observed.renames);
    trial_end(trial, status);
    assert_that(copying || faults_open_files() == 0);
    if (status && !renamed && !has_old) {
        assert_that(sum_over_ranks((int64_t)(count_files("d") + count_files(".cairn*"))) == 0);
        return;
    }
    assert_ok(scene_load(context, scene, "d", NULL));
    scene->generation = status && !(renamed && max_over_ranks(scene_is_filled(scene)));
    assert_filled(scene);
}

static void try_overwrite(struct trial *trial)
{
    try_replacing(trial, false);
}

static void try_copy(struct trial *trial)
{
    try_replacing(trial, true);
}

/* Rank 0 has duties of its own, and the last stands for the rest. */
static void sweep_formats(void (*attempt)(struct trial *))
{
    faults_install(context);
    for (size_t i = 0; i < 4 * LENGTH(foreign_ways); i++) {
        struct trial trial = {i & 1 ? &bad_allocation : &bad_call, foreign_ways[i / 4], sample(1),
                              i & 2 ? ranks - 1 : 0, .struck = true};
        meet();
        if (rank == 0) {
            remove_tree("c");
            remove_tree("d");
        }
        assert_ok(scene_save(context, sample(0), "c", trial.options));
        while (trial.struck) {
            const size_t mark = release_mark();
            trial.nth++;
            attempt(&trial);
            release_since(mark);
        }
        assert_that(trial.failures > 0 || trial.victim > 0);
        assert_string_equal(names_in("."), count_files("d") ? "c d" : "c");
    }
}

TEST(anything_may_fail_in_a_foreign_overwrite)
{
    sweep_formats(try_overwrite);
}

TEST(anything_may_fail_in_a_foreign_copy)
{
    sweep_formats(try_copy);
}

TEST(anything_may_fail_in_a_foreign_load)
{
    sweep_formats(try_load);
}

TEST(anything_may_fail_in_a_foreign_verify)
{
    sweep_formats(try_verify);
}
#endif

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
        RANK_TEST(any_io_call_or_allocation_of_a_background_save_may_fail_on_any_rank),
        RANK_TEST(any_io_call_of_a_save_may_fail_on_any_rank),
        RANK_TEST(any_io_call_of_a_load_may_fail_on_any_rank),
        RANK_TEST(any_io_call_of_a_verify_may_fail_on_any_rank),
        RANK_TEST(any_allocation_of_a_save_may_fail_on_any_rank),
        RANK_TEST(any_allocation_of_a_load_may_fail_on_any_rank),
        RANK_TEST(any_allocation_of_a_verify_may_fail_on_any_rank),
        RANK_TEST(any_allocation_of_an_init_may_fail_on_any_rank),
#ifdef CAIRN_HAVE_PYTORCH
        RANK_TEST(anything_may_fail_in_a_foreign_overwrite),
        RANK_TEST(anything_may_fail_in_a_foreign_copy),
        RANK_TEST(anything_may_fail_in_a_foreign_load),
        RANK_TEST(anything_may_fail_in_a_foreign_verify),
#endif
    };
    return run_on_ranks("faults", 4, tests);
}
