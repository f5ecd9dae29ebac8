/* Checkpoints of version 1, as they were first written, stay readable. */
#include "base/unit.h"

#include "golden_keys.h"

static cairn_context *context;
static cairn_checkpoint *checkpoints[GOLDEN_COUNT];

static int set_up(void **unused __attribute__((unused)))
{
    assert_ok(cairn_init_serial(NULL, &context));
    for (int i = 0; i < GOLDEN_COUNT; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", GOLDEN, golden_checkpoints[i].name);
        assert_ok(cairn_open(context, path, NULL, &checkpoints[i]));
    }
    return 0;
}

static int tear_down(void **unused __attribute__((unused)))
{
    for (int i = 0; i < GOLDEN_COUNT; i++)
        cairn_close(checkpoints[i]);
    return (int)cairn_finalize(context);
}

TEST(each_verifies_and_describes_itself)
{
    for (int i = 0; i < GOLDEN_COUNT; i++) {
        const cairn_summary *summary = cairn_describe(checkpoints[i]);
        assert_ok(cairn_verify(checkpoints[i]));
        assert_true(summary->version == 1 && summary->ranks == GOLDEN_RANKS);
        assert_int_equal(summary->files, golden_checkpoints[i].files);
        assert_string_equal(summary->extensions, golden_checkpoints[i].extensions);
        assert_int_equal(cairn_entry_count(checkpoints[i]), GOLDEN_KEYS);
    }
}

static void check_key(cairn_checkpoint *checkpoint, const cairn_entry *entry, struct golden_key key)
{
    static char wanted[GOLDEN_MAX_BYTES];
    const size_t size = golden_values(&key, wanted);
    char *loaded = memset(allocate(size), 0, size);
    cairn_state *state = cairn_state_new();
    assert_string_equal(entry->key, key.key);
    assert_int_equal(entry->kind, key.kind);
    assert_int_equal(entry->flags, key.cut == APPENDED  ? CAIRN_APPEND
                                   : key.cut == ISLANDS ? CAIRN_SPARSE
                                   : key.cut == SHARED  ? CAIRN_OVERLAP
                                                        : 0);
    assert_ok(cairn_add_tensor(state, key.key,
                               &(cairn_tensor){key.dtype, key.ndim, key.shape, .data = loaded,
                                               .flags = entry->flags & CAIRN_SPARSE}));
    assert_ok(cairn_read(checkpoint, state));
    assert_memory_equal(loaded, wanted, size);
    cairn_state_free(state);
    free(loaded);
}

TEST(each_key_has_the_values_of_its_formula)
{
    for (int i = 0; i < GOLDEN_COUNT; i++)
        for (int k = 0; k < GOLDEN_KEYS; k++)
            check_key(checkpoints[i], cairn_entry_at(checkpoints[i], (size_t)k), golden_key_at(k));
}

TEST(strings_come_from_the_manifest_or_from_blocks)
{
    for (int i = 0; i < GOLDEN_COUNT; i++) {
        const char *text;
        assert_ok(cairn_get_string(checkpoints[i], "text/short", &text));
        assert_string_equal(text, "abcde");
        assert_ok(cairn_get_string(checkpoints[i], "text/empty", &text));
        assert_string_equal(text, "");
        assert_ok(cairn_get_string(checkpoints[i], "text/long", &text));
        assert_string_equal(text + 1014, "abcdefghijk");
    }
}

TEST(chunks_keep_their_boxes_and_ranks)
{
    const cairn_entry *cells = cairn_find(checkpoints[0], "fields/cells");
    const cairn_entry *rows = cairn_find(checkpoints[0], "dtypes.13");
    int64_t box[4];
    int rank;
    assert_ok(cairn_chunk_at(checkpoints[0], cells, 259, box, box + 1, &rank));
    assert_true(box[0] == 257 && box[1] == 1 && rank == 2);
    assert_ok(cairn_chunk_at(checkpoints[0], rows, 3, box, box + 2, &rank));
    assert_memory_equal(box, NUMBERS(0, 0, 0, 3), sizeof box);
    assert_int_equal(rank, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_verifies_and_describes_itself),
        cmocka_unit_test(each_key_has_the_values_of_its_formula),
        cmocka_unit_test(strings_come_from_the_manifest_or_from_blocks),
        cmocka_unit_test(chunks_keep_their_boxes_and_ranks),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
