/* Plans the way of rows that ranks hold in any order to and from their homes.
 *
 * The rows are shared out in equal ranges, and a rank is the home of one. A holder numbers its rows
 * by their positions in its chunks, one chunk after another, and sorts the positions by home. A
 * home learns each holder's indices, and gives each row a slot in its own memory, where consecutive
 * rows lie together. The n-th row that a holder has for a home is the n-th that the home has from
 * it. */
#ifndef CAIRN_PLAN_ROUTE_H
#define CAIRN_PLAN_ROUTE_H

#include "model/state.h"

/* Consecutive rows, in consecutive slots. */
struct row_run {
    int64_t first;
    int64_t count;
};

struct route {
    const char *key; /* for messages */
    int ranks;
    int rank;
    int64_t total; /* rows of the tensor */
    bool saving;
    unsigned flags; /* CAIRN_SPARSE and CAIRN_OVERLAP of a save; of the stored tensor in a load */
    const struct state_chunk *const *chunks; /* this rank's */
    size_t chunk_count;
    int ndim;

    int64_t first; /* the rows from here up to `end` have homes, `each` at a time */
    int64_t end;
    int64_t each;
    uint64_t *sent;     /* for each home, and then the end: where its rows start in `positions` */
    uint64_t *received; /* the same for each holder, in `slots` */
    int64_t *positions;
    int64_t *slots;     /* the rows' indices, until route_settle */
    int64_t slot_count; /* and one more, which takes the copies that lose to the first */
    struct buffer runs; /* of struct row_run, in the order of slots */
};

/* Checks this rank's indices, and gives their least, and one more than their greatest. If there are
 * none, those are `total` and 0. */
cairn_status route_survey(const struct route *route, int64_t *least, int64_t *end);
/* Sets the homes of these rows, and fills `sent`, which starts zeroed. */
void route_count(struct route *route, int64_t first, int64_t end);
/* Fills `positions`. */
cairn_status route_sort(struct route *route);
/* Turns the indices in `slots` into slots. In a save, fails for a row that is missing or repeated.
 */
cairn_status route_settle(struct route *route);

static inline int64_t route_chunk_rows(const struct route *route, size_t chunk)
{
    return route->chunks[chunk]->view.box[route->ndim];
}

#endif
