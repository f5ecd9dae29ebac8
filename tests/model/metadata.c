/* MetadataIndex, over a list whose pages are fetched on demand. */
#include "base/unit.h"

#include "model/metadata.h"

/* Chunk i holds the cells 2i and 2i + 1, but the first two are empty: at 4, and at the end. */
enum { CHUNKS = 1000, LENGTH = 2 * CHUNKS };

static int64_t boxes[CHUNKS][2];
static struct chunk_origin origins[CHUNKS];
static struct metadata metadata;
static struct key_space space;
static struct entry entry;
static int fetches;

static cairn_status fetch(struct metadata *from, struct chunk_list *list, size_t page)
{
    assert_ptr_equal(from, &metadata);
    list->pages[page].boxes = boxes[page * PAGE_CHUNKS];
    fetches++;
    return CAIRN_OK;
}

static int set_up(void **unused __attribute__((unused)))
{
    for (int i = 2; i < CHUNKS; i++)
        memcpy(boxes[i], NUMBERS(2 * i, 2), sizeof boxes[i]);
    boxes[0][0] = 4;
    boxes[1][0] = LENGTH;
    metadata.fetch = fetch;
    entry.list = metadata_add_list(&metadata, 1, NUMBERS(LENGTH), CHUNKS);
    chunk_list_fill(entry.list, boxes[0], origins);
    return (int)key_parse(span_of("a/b"), &space, &entry.key);
}

static int tear_down(void **unused __attribute__((unused)))
{
    metadata_free(&metadata);
    return 0;
}

static int64_t find(int64_t offset, int64_t hint)
{
    int64_t position;
    fetches = 0;
    for (size_t page = 0; page < chunk_list_pages(entry.list); page++)
        entry.list->pages[page].boxes = NULL;
    return metadata_find_chunk(&metadata, &(struct metadata_index){&entry, &offset, hint},
                               &position)
               ? -1
               : position;
}

TEST(a_hint_is_checked_and_only_the_right_page_is_fetched)
{
    static const int64_t hints[] = {700, 701, 3, -1, CHUNKS, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        assert_int_equal(find(1400, hints[i]), 700);
        assert_int_equal(fetches, 1);
    }
}

TEST(an_empty_chunk_is_found_only_if_there_is_no_other)
{
    assert_int_equal(find(4, 0), 2);
    assert_int_equal(find(LENGTH, -1), 1);
    assert_int_equal(find(5, 2), -1);
}

TEST(the_hint_takes_no_part_in_equality_or_hashing)
{
    struct key_space other_space;
    struct entry other = entry;
    const struct metadata_index a = {&entry, NUMBERS(6), 3};
    const struct metadata_index b = {&other, NUMBERS(6), -1};
    const struct metadata_index elsewhere = {&entry, NUMBERS(8), 3};
    assert_ok(key_parse(span_of("a.b"), &other_space, &other.key));
    assert_true(metadata_index_equal(&a, &b));
    assert_int_equal(metadata_index_hash(&a), metadata_index_hash(&b));
    assert_false(metadata_index_equal(&a, &elsewhere));
    assert_int_not_equal(metadata_index_hash(&a), metadata_index_hash(&elsewhere));
    assert_ok(key_parse(span_of("a.c"), &other_space, &other.key));
    assert_false(metadata_index_equal(&a, &b));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hint_is_checked_and_only_the_right_page_is_fetched),
        cmocka_unit_test(an_empty_chunk_is_found_only_if_there_is_no_other),
        cmocka_unit_test(the_hint_takes_no_part_in_equality_or_hashing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
