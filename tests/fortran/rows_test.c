/* Fields with equal rows must get one pointer, or cairn works out the exchange for each. Only time
 * would show that from Fortran, so this calls the shim. */
#include "shim.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct row_list *keep(struct row_lists **lists, void *rows, size_t width, int count)
{
    CFI_CDESC_T(1) list = {.base_addr = rows, .elem_len = width, .rank = 1};
    list.dim[0] = (CFI_dim_t){.extent = count, .sm = (CFI_index_t)width};
    return shim_keep_rows(lists, (CFI_cdesc_t *)&list, count);
}

static void rows_are_shared_by_content_and_not_by_address(void **unused)
{
    struct row_lists *lists = NULL;
    int32_t narrow[] = {3, 0, 1};
    int64_t wide[] = {3, -5, 1};
    (void)unused;
    const struct row_list *first = keep(&lists, narrow, sizeof *narrow, 3);
    assert_memory_equal(first->indices, ((int64_t[]){2, -1, 0}), sizeof wide);
    narrow[2] = 2;
    assert_ptr_not_equal(keep(&lists, narrow, sizeof *narrow, 3), first);
    assert_ptr_not_equal(keep(&lists, wide, sizeof *wide, 2), first);
    assert_ptr_equal(keep(&lists, wide, sizeof *wide, 3), first);
    shim_free_rows(lists);
}

/* Comparing each with all the earlier ones would take an hour. */
static void a_million_distinct_rows_are_kept_and_found_again(void **unused)
{
    enum { COUNT = 1000000 };
    static const struct row_list *kept[COUNT];
    struct row_lists *lists = NULL;
    (void)unused;
    for (int64_t i = 0; i < COUNT; i++) {
        kept[i] = keep(&lists, (int64_t[]){1, (i << 32) + 1}, sizeof i, 2);
        assert_int_equal(kept[i]->highest, i << 32);
    }
    for (int64_t i = 0; i < COUNT; i++)
        assert_ptr_equal(keep(&lists, (int64_t[]){1, (i << 32) + 1}, sizeof i, 2), kept[i]);
    shim_free_rows(lists);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_shared_by_content_and_not_by_address),
        cmocka_unit_test(a_million_distinct_rows_are_kept_and_found_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
