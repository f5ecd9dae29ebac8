/* How tensors are checked and turned into views, and what a state makes of repeated keys. */
#include "base/unit.h"

#include "model/state.h"

static double memory[400];
static const int64_t shape[] = {4, 6};

#define GRID(...) \
    (&(cairn_tensor){.dtype = CAIRN_F64, .ndim = 2, .shape = shape, .data = memory, __VA_ARGS__})

static void assert_view(const cairn_tensor *tensor, int origin, int64_t down, int64_t across)
{
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor(state, "u", tensor));
    const struct view *view = &state_at(state, 0)->chunks->view;
    assert_ptr_equal(view->origin, memory + origin);
    assert_int_equal(view->strides[0], down);
    assert_int_equal(view->strides[1], across);
    cairn_state_free(state);
}

TEST(each_way_to_describe_memory_gives_its_strides_and_origin)
{
    assert_view(GRID(), 0, 48, 8);
    assert_view(GRID(.flags = CAIRN_COLUMN_MAJOR), 0, 8, 32);
    assert_view(GRID(.offsets = NUMBERS(1, 3), .sizes = NUMBERS(2, 3)), 0, 24, 8);
    assert_view(GRID(.halo = NUMBERS(1, 2)), 12, 80, 8);
    assert_view(GRID(.halo = NUMBERS(1, 2), .flags = CAIRN_COLUMN_MAJOR), 13, 8, 48);
    assert_view(GRID(.halo = NUMBERS(1, 2), .extents = NUMBERS(5, 16)), 18, 128, 8);
    assert_view(GRID(.halo = NUMBERS(1, 1), .strides = NUMBERS(200, -16)), 23, 200, -16);
}

/* The failure is also what a save or a load of the state reports, whatever is added after it. */
static void assert_refused(const cairn_tensor *tensor, cairn_status status, const char *words)
{
    cairn_state *state = cairn_state_new();
    assert_fails(cairn_add_tensor(state, "fields/u", tensor), status, words);
    assert_ok(cairn_set_int(state, "step", 1));
    assert_fails(state_check_save(state), status, "\"fields/u\"");
    assert_fails(state_check_load(state), status, words);
    cairn_state_free(state);
}

TEST(bad_tensors_are_refused_and_remembered)
{
    const cairn_status bad = CAIRN_ERR_ARGUMENT;
    assert_refused(NULL, bad, "NULL");
    assert_refused(&(cairn_tensor){0}, bad, "dtype");
    assert_refused(&(cairn_tensor){CAIRN_U8, -1}, bad, "ndim");
    assert_refused(&(cairn_tensor){CAIRN_U8, 33}, CAIRN_ERR_LIMIT, "32");
    assert_refused(&(cairn_tensor){CAIRN_U8, 1}, bad, "shape");
    assert_refused(&(cairn_tensor){CAIRN_U8, 1, NUMBERS(-1)}, bad, "shape[0]");
    assert_refused(&(cairn_tensor){CAIRN_U8, 1, NUMBERS(1)}, bad, "data");
    assert_refused(&(cairn_tensor){CAIRN_F64, 2, NUMBERS(1 << 30, 1 << 30)}, CAIRN_ERR_LIMIT,
                   "2^63");
    assert_refused(GRID(.flags = 1 << 20), bad, "flags");
    assert_refused(GRID(.offsets = NUMBERS(1, 0)), bad, "does not fit");
    assert_refused(GRID(.offsets = NUMBERS(-1, 0)), bad, "does not fit");
    assert_refused(GRID(.offsets = NUMBERS(INT64_MAX, 0)), bad, "does not fit");
    assert_refused(GRID(.sizes = NUMBERS(-1, -1)), bad, "does not fit");
    assert_refused(GRID(.halo = NUMBERS(0, -1)), bad, "halo[1]");
    assert_refused(GRID(.halo = NUMBERS(INT64_MAX, 0)), bad, "2^63");
    assert_refused(GRID(.extents = NUMBERS(4, 5)), bad, "extents[1]");
    assert_refused(GRID(.extents = shape, .strides = shape), bad, "not both");
    assert_refused(GRID(.strides = NUMBERS(INT64_MIN, 8)), bad, "2^63");
    assert_refused(GRID(.strides = NUMBERS(6, 1)), bad, "strides count bytes");
}

TEST(an_empty_chunk_needs_no_memory)
{
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor(state, "u",
                               &(cairn_tensor){CAIRN_F64, 2, shape, NUMBERS(4, 0), NUMBERS(0, 6),
                                               .halo = NUMBERS(-1, -1)}));
    assert_null(state_at(state, 0)->chunks->view.origin);
    cairn_state_free(state);
}

TEST(a_larger_tensor_struct_is_taken_if_its_new_fields_are_zero)
{
    struct {
        cairn_tensor tensor;
        int64_t newer;
    } given = {*GRID(), 0};
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor_sized(state, "a", &given.tensor, sizeof given));
    given.newer = 1;
    assert_fails(cairn_add_tensor_sized(state, "b", &given.tensor, sizeof given),
                 CAIRN_ERR_UNSUPPORTED, "newer");
    assert_fails(cairn_add_tensor_sized(state, "c", &given.tensor, 8), CAIRN_ERR_ARGUMENT, "few");
    cairn_state_free(state);
}

TEST(a_key_again_adds_a_chunk_of_the_same_type_only)
{
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor(state, "u", GRID(.sizes = NUMBERS(2, 6))));
    assert_ok(cairn_add_tensor(state, "u", GRID(.offsets = NUMBERS(2, 0), .sizes = NUMBERS(2, 6))));
    assert_true(state_count(state) == 1 && state->chunk_count == 2);
    assert_int_equal(state_at(state, 0)->chunks->next->view.box[0], 2);
    assert_fails(cairn_add_scalar(state, "u", CAIRN_F64, memory), CAIRN_ERR_ARGUMENT,
                 "float64[4,6]");
    cairn_state_free(state);
}

TEST(a_value_is_copied_and_replaced_when_set_again)
{
    char text[] = "second";
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_set_int(state, "v", 1));
    assert_ok(cairn_set_string(state, "v", text));
    text[0] = 'X';
    assert_true(state_count(state) == 1 && state->chunk_count == 1);
    assert_int_equal(state_at(state, 0)->shape[0], 6);
    assert_memory_equal(state_at(state, 0)->chunks->view.origin, "second", 6);
    cairn_state_free(state);
}

TEST(two_paths_with_one_fqn_load_but_do_not_save)
{
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor(state, "a/b", GRID()));
    assert_ok(cairn_add_tensor(state, "a.b", GRID()));
    assert_ok(state_check_load(state));
    assert_fails(state_check_save(state), CAIRN_ERR_ARGUMENT, "\"a/b\" and \"a.b\"");
    cairn_state_free(state);
}

TEST(a_stride_of_zero_saves_but_does_not_load)
{
    cairn_state *state = cairn_state_new();
    assert_ok(cairn_add_tensor(state, "u", GRID(.strides = NUMBERS(0, 8))));
    assert_ok(state_check_save(state));
    assert_fails(state_check_load(state), CAIRN_ERR_ARGUMENT, "stride of 0");
    cairn_state_free(state);
}

TEST(shares_are_even_and_follow_each_other)
{
    for (int round = 0; round < 200; round++) {
        const int64_t total = round ? random_in(0, 50) : INT64_MAX;
        const int parts = (int)random_in(1, 20);
        int64_t end = 0;
        for (int part = 0; part < parts; part++) {
            int64_t offset;
            int64_t count;
            cairn_split(total, parts, part, &offset, &count);
            assert_int_equal(offset, end);
            assert_in_range(count - total / parts, 0, 1);
            end += count;
        }
        assert_int_equal(end, total);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_describe_memory_gives_its_strides_and_origin),
        cmocka_unit_test(bad_tensors_are_refused_and_remembered),
        cmocka_unit_test(an_empty_chunk_needs_no_memory),
        cmocka_unit_test(a_larger_tensor_struct_is_taken_if_its_new_fields_are_zero),
        cmocka_unit_test(a_key_again_adds_a_chunk_of_the_same_type_only),
        cmocka_unit_test(a_value_is_copied_and_replaced_when_set_again),
        cmocka_unit_test(two_paths_with_one_fqn_load_but_do_not_save),
        cmocka_unit_test(a_stride_of_zero_saves_but_does_not_load),
        cmocka_unit_test(shares_are_even_and_follow_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
