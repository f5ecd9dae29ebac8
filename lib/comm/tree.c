/* Gathers and scatters along a tree, since flat ones misbehave at thousands of ranks.
 *
 * Write ranks in base `fan_in`. A rank's parent is the rank with its last nonzero digit cleared, so
 * each subtree is a run of consecutive ranks, and messages stay in the order of ranks. */
#include "comm/transport.h"

#include "base/checked.h"
#include "base/cursor.h"

#define NOTHING UINT64_MAX

/* The ranks that the subtree of `rank` would have in an endless tree. */
static int64_t reach_of(const struct comm *comm, int64_t rank)
{
    int64_t reach = 1;
    while (reach < comm->all.size && rank % (reach * comm->fan_in) == 0)
        reach *= comm->fan_in;
    return reach;
}

static int parent_of(const struct comm *comm)
{
    return (int)(comm->all.rank - comm->all.rank % (reach_of(comm, comm->all.rank) * comm->fan_in));
}

/* The rank after the subtree of `rank`. Children are rank + 1, and the end of each in turn. */
static int end_of(const struct comm *comm, int rank)
{
    return (int)smaller(comm->all.size, rank + reach_of(comm, rank));
}

static cairn_status send_bytes(const struct comm *comm, int peer, const void *data, size_t size)
{
    return transport_swap(comm, &comm->all, TAG_TREE,
                          (struct comm_transfer){peer, (void *)data, size},
                          (struct comm_transfer){0});
}

static cairn_status receive_bytes(const struct comm *comm, int peer, void *data, size_t size)
{
    return transport_swap(comm, &comm->all, TAG_TREE, (struct comm_transfer){0},
                          (struct comm_transfer){peer, data, size});
}

/* A message is offered by its size, and sent only once the peer has found room for it. After a
 * failure, here or further along, `*intact` is false and ranks go through the motions. */
static cairn_status offer(const struct comm *comm, int peer, const void *data, size_t size,
                          bool intact)
{
    const uint64_t offered = intact ? size : NOTHING;
    bool accepted = false;
    cairn_status status = send_bytes(comm, peer, &offered, sizeof offered);
    if (!status)
        status = receive_bytes(comm, peer, &accepted, sizeof accepted);
    return status || !accepted ? status : send_bytes(comm, peer, data, size);
}

static cairn_status take_offer(const struct comm *comm, int peer, struct buffer *message,
                               bool *intact)
{
    uint64_t size = NOTHING;
    cairn_status status = receive_bytes(comm, peer, &size, sizeof size);
    const bool wanted = *intact && size != NOTHING;
    void *room = wanted ? buffer_extend(message, size) : NULL;
    *intact = room != NULL;
    if (!status)
        status = send_bytes(comm, peer, intact, sizeof *intact);
    if (!status && wanted)
        status = room ? receive_bytes(comm, peer, room, size) : error_memory();
    return status;
}

static cairn_status first_of(cairn_status earlier, cairn_status later)
{
    return earlier ? earlier : later;
}

cairn_status comm_gather(struct comm *comm, cairn_status status, struct buffer *message,
                         comm_compact_fn *compact)
{
    const int rank = comm->all.rank;
    const int end = end_of(comm, rank);
    bool intact = true;
    status = comm_agree(comm, status);
    if (status)
        return status;
    for (int child = rank + 1; child < end; child = end_of(comm, child))
        status = first_of(status, take_offer(comm, child, message, &intact));
    if (rank > 0 && intact && compact && end > rank + 1)
        status = first_of(status, compact(message));
    if (rank > 0)
        status = first_of(
            status, offer(comm, parent_of(comm), message->data, message->size, intact && !status));
    return comm_agree(comm, status);
}

cairn_status comm_scatter(struct comm *comm, cairn_status status, struct buffer *message)
{
    const int rank = comm->all.rank;
    const int end = end_of(comm, rank);
    bool intact = true;
    status = comm_agree(comm, status);
    if (status)
        return status;
    if (rank > 0)
        status = take_offer(comm, parent_of(comm), message, &intact);
    struct cursor cursor = cursor_over(message->data, intact ? message->size : 0);
    cursor_string(&cursor);
    for (int child = rank + 1; child < end; child = end_of(comm, child)) {
        const struct cursor start = cursor;
        for (int count = end_of(comm, child) - child; count > 0; count--)
            cursor_string(&cursor);
        status = first_of(status, offer(comm, child, start.next, start.left - cursor.left, intact));
    }
    return comm_agree(comm, status);
}
