/* Buffers, and the cursor that reads them back. */
#include "base/unit.h"

#include "base/buffer.h"
#include "base/cursor.h"

TEST(varints_are_leb128)
{
    static const struct {
        int64_t value;
        size_t size;
        const char *bytes;
    } cases[] = {{0, 1, ""},
                 {127, 1, "\x7f"},
                 {128, 2, "\x80\x01"},
                 {624485, 3, "\xe5\x8e\x26"},
                 {INT64_MAX, 9, "\xff\xff\xff\xff\xff\xff\xff\xff\x7f"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer buffer = {0};
        struct cursor cursor = cursor_over(cases[i].bytes, cases[i].size);
        buffer_put_varint(&buffer, cases[i].value);
        assert_int_equal(buffer.size, cases[i].size);
        assert_memory_equal(buffer.data, cases[i].bytes, cases[i].size);
        assert_int_equal(cursor_varint(&cursor, INT64_MAX), cases[i].value);
        assert_false(cursor.failed || cursor.left);
        buffer_free(&buffer);
    }
}

TEST(signed_numbers_alternate)
{
    static const int64_t values[] = {0, -1, 1, -2, 2, INT64_MAX / 2, -(INT64_MAX / 2)};
    struct buffer buffer = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        buffer_put_signed(&buffer, values[i]);
    assert_memory_equal(buffer.data, "\0\1\2\3\4", 5);
    struct cursor cursor = cursor_over(buffer.data, buffer.size);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_int_equal(cursor_signed(&cursor), values[i]);
    buffer_free(&buffer);
}

TEST(a_varint_past_its_bound_or_past_63_bits_fails)
{
    struct cursor cursor = cursor_over("\5\6\1", 3);
    assert_int_equal(cursor_varint(&cursor, 5), 5);
    assert_int_equal(cursor_varint(&cursor, 5), 0);
    assert_true(cursor.failed);
    assert_int_equal(cursor_varint(&cursor, 5), 0); /* and stays failed */

    cursor = cursor_over("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 10);
    assert_int_equal(cursor_varint(&cursor, INT64_MAX), 0);
    assert_true(cursor.failed);
}

TEST(a_record_cut_anywhere_fails_without_reading_past_the_end)
{
    struct buffer record = {0};
    buffer_put_varint(&record, 1 << 30);
    buffer_put_u64(&record, 0x0102030405060708);
    buffer_put_string(&record, "cairn", 5);
    for (size_t size = 0; size <= record.size; size++) {
        void *cut = memcpy(allocate(size), record.data, size);
        struct cursor cursor = cursor_over(cut, size);
        assert_int_equal(cursor_varint(&cursor, INT64_MAX), size < 5 ? 0 : 1 << 30);
        assert_int_equal(cursor_u64(&cursor), size < 13 ? 0 : 0x0102030405060708);
        assert_int_equal(cursor_string(&cursor).size, size < record.size ? 0 : 5);
        assert_int_equal(cursor.failed, size < record.size);
        free(cut);
    }
    buffer_free(&record);
}

TEST(a_count_cannot_promise_more_records_than_fit)
{
    struct cursor cursor = cursor_over("\3abcdef", 7);
    assert_int_equal(cursor_count(&cursor, 2), 3);
    cursor = cursor_over("\3abcde", 6);
    assert_int_equal(cursor_count(&cursor, 2), 0);
    assert_true(cursor.failed);
}

TEST(a_buffer_remembers_a_size_that_it_cannot_have)
{
    struct buffer buffer = {0};
    buffer_put(&buffer, "kept", 4);
    assert_null(buffer_extend(&buffer, SIZE_MAX - 2));
    assert_fails(buffer_status(&buffer), CAIRN_ERR_MEMORY, "memory");
    assert_int_equal(buffer.size, 4);
    buffer_free(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_are_leb128),
        cmocka_unit_test(signed_numbers_alternate),
        cmocka_unit_test(a_varint_past_its_bound_or_past_63_bits_fails),
        cmocka_unit_test(a_record_cut_anywhere_fails_without_reading_past_the_end),
        cmocka_unit_test(a_count_cannot_promise_more_records_than_fit),
        cmocka_unit_test(a_buffer_remembers_a_size_that_it_cannot_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
