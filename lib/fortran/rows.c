/* Copies of row indices, counted from 0, one for all the fields of a state that have the same. */
#include "shim.h"

#include <stdlib.h>

static int64_t index_at(const CFI_cdesc_t *rows, int64_t position)
{
    const int64_t row = shim_element(rows, position);
    return row > 0 ? row - 1 : -1;
}

/* By content: an address says nothing, for it may be that of a temporary, or of a reused buffer. */
static bool is_copy_of(const struct row_list *list, const CFI_cdesc_t *rows, int64_t count)
{
    if (list->count != count)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (list->indices[i] != index_at(rows, i))
            return false;
    return true;
}

const struct row_list *shim_keep_rows(struct row_list **lists, const CFI_cdesc_t *rows,
                                      int64_t count)
{
    for (const struct row_list *known = *lists; known; known = known->next)
        if (is_copy_of(known, rows, count))
            return known;

    struct row_list *list = malloc(sizeof *list + (size_t)count * sizeof *list->indices);
    if (!list)
        return NULL;
    *list = (struct row_list){.next = *lists, .count = count, .highest = -1};
    for (int64_t i = 0; i < count; i++) {
        list->indices[i] = index_at(rows, i);
        if (list->indices[i] > list->highest)
            list->highest = list->indices[i];
    }
    *lists = list;
    return list;
}

void shim_free_rows(struct row_list *lists)
{
    while (lists) {
        struct row_list *next = lists->next;
        free(lists);
        lists = next;
    }
}
