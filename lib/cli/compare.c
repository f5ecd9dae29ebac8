#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_BYTES = 16 << 20, ROUND_PIECES = 4096 };

struct part {
    struct pairing *pairing;
    struct slice slice;
    int64_t cells;
    size_t start; /* in the memory of each side */
};

struct comparer {
    const struct invocation *invocation;
    cairn_checkpoint *const *sides;
    double tolerance;
    int first; /* the side whose chunks are being gone through, and so is sure to have the cells */
    char *memory[2];
    struct part *parts; /* this rank's */
    size_t part_count;
    int filling; /* the rank whose run is being filled, with so many pieces and bytes so far */
    size_t pieces;
    size_t bytes;
    bool has_sparse; /* the round has such a part, on any rank */
    struct progress progress;
    double done;
    double total;
};

static bool is_sparse(const struct pairing *pairing)
{
    return (pairing->sides[0]->flags | pairing->sides[1]->flags) & CAIRN_SPARSE;
}

static cairn_status read_side(const struct comparer *comparer, int side)
{
    cairn_state *state = cairn_state_new();
    for (const struct part *part = comparer->parts; part < comparer->parts + comparer->part_count;
         part++) {
        const cairn_entry *entry = part->pairing->sides[side];
        cairn_add_tensor(state, entry->key,
                         &(cairn_tensor){entry->dtype, entry->ndim, entry->shape,
                                         part->slice.offsets, part->slice.sizes,
                                         comparer->memory[side] + part->start,
                                         .flags = entry->flags & CAIRN_SPARSE});
    }
    cairn_status status = cairn_read(comparer->sides[side], state);
    cairn_state_free(state);
    return status;
}

static double distance(cairn_dtype dtype, const char *a, const char *b)
{
    double x[2] = {0};
    double y[2] = {0};
    cairn_dtype_decode(dtype, a, x);
    cairn_dtype_decode(dtype, b, y);
    if (dtype == CAIRN_I64 || dtype == CAIRN_U64) { /* which a double would round */
        const uint64_t bias = (uint64_t)(dtype == CAIRN_I64) << 63;
        uint64_t m;
        uint64_t n;
        memcpy(&m, a, sizeof m);
        memcpy(&n, b, sizeof n);
        return (double)((m ^ bias) > (n ^ bias) ? m - n : n - m);
    }
    for (int i = 0; i < 2; i++)
        x[i] = x[i] == y[i] || (isnan(x[i]) && isnan(y[i])) ? 0
               : isnan(x[i] - y[i])                         ? (double)INFINITY
                                                            : x[i] - y[i];
    return hypot(x[0], x[1]);
}

static bool is_complement(const char *a, const char *b, size_t size)
{
    while (size > 0 && a[size - 1] == (char)~b[size - 1])
        size--;
    return size == 0;
}

static void compare_part(const struct comparer *comparer, const struct part *part)
{
    struct pairing *pairing = part->pairing;
    const cairn_entry *entry = pairing->sides[0];
    const size_t size = cairn_dtype_size(entry->dtype);
    const char *a = comparer->memory[0] + part->start;
    const char *b = comparer->memory[1] + part->start;
    if (!memcmp(a, b, (size_t)part->cells * size))
        return;
    for (int64_t cell = 0; cell < part->cells; cell++, a += size, b += size) {
        if (comparer->first == 0 && memcmp(a, b, size) != 0) {
            const double apart = distance(entry->dtype, a, b);
            pairing->different +=
                apart > (entry->kind <= CAIRN_KIND_SCALAR ? comparer->tolerance : 0);
            pairing->largest = fmax(pairing->largest, apart);
        }
    }
}

/* A cell that the second side lacks is left as the first side's, with the bits of `mask` flipped.
 */
static cairn_status read_second_side(const struct comparer *comparer, char mask)
{
    const int first = comparer->first;
    for (const struct part *part = comparer->parts; part < comparer->parts + comparer->part_count;
         part++) {
        const size_t size =
            is_sparse(part->pairing)
                ? (size_t)part->cells * cairn_dtype_size(part->pairing->sides[0]->dtype)
                : 0;
        for (size_t at = part->start; at < part->start + size; at++)
            comparer->memory[!first][at] = (char)(comparer->memory[first][at] ^ mask);
    }
    return read_side(comparer, !first);
}

static void count_complements(const struct comparer *comparer, int weight)
{
    for (const struct part *part = comparer->parts; part < comparer->parts + comparer->part_count;
         part++) {
        const size_t size = cairn_dtype_size(part->pairing->sides[0]->dtype);
        const size_t end =
            part->start + (is_sparse(part->pairing) ? (size_t)part->cells * size : 0);
        for (size_t at = part->start; at < end; at += size)
            if (is_complement(comparer->memory[0] + at, comparer->memory[1] + at, size))
                part->pairing->one_sided += weight;
    }
}

/* No one value can mark a cell as missing, since any may be stored. The missing cells are those
 * that are the first side's complements only when they were made so before the read. */
static cairn_status count_one_sided(const struct comparer *comparer)
{
    count_complements(comparer, -1);
    const cairn_status status = read_second_side(comparer, (char)~0);
    count_complements(comparer, 1);
    return status;
}

static cairn_status run_round(struct comparer *comparer)
{
    cairn_status status = read_side(comparer, comparer->first);
    if (!status)
        status = read_second_side(comparer, 0);
    for (size_t i = 0; !status && i < comparer->part_count; i++)
        compare_part(comparer, &comparer->parts[i]);
    if (!status && comparer->has_sparse)
        status = count_one_sided(comparer);
    if (comparer->invocation->speaks)
        progress_show((int64_t)(1e6 * fmin(1, comparer->done / (comparer->total + 1))), 1000000,
                      &comparer->progress);
    comparer->part_count = comparer->pieces = comparer->bytes = 0;
    comparer->filling = 0;
    comparer->has_sparse = false;
    return status;
}

static cairn_status add_slice(struct comparer *comparer, struct pairing *pairing,
                              const struct slice *slice)
{
    const cairn_entry *entry = pairing->sides[0];
    cairn_status status = CAIRN_OK;
    for (struct pieces pieces = pieces_first(entry, slice, ROUND_BYTES);
         !status && pieces.cells > 0; pieces_next(&pieces)) {
        const size_t size = (size_t)pieces.cells * cairn_dtype_size(entry->dtype);
        if (comparer->bytes + size > ROUND_BYTES || comparer->pieces == ROUND_PIECES) {
            comparer->bytes = comparer->pieces = 0;
            if (++comparer->filling == comparer->invocation->ranks)
                status = run_round(comparer);
        }
        if (comparer->filling == comparer->invocation->rank)
            comparer->parts[comparer->part_count++] =
                (struct part){pairing, pieces.piece, pieces.cells, comparer->bytes};
        comparer->bytes += size;
        comparer->pieces++;
        comparer->has_sparse |= is_sparse(pairing);
        comparer->done += (double)size;
    }
    return status;
}

static bool all_agree(const struct invocation *invocation, bool holds)
{
    int all = holds;
    if (invocation->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all;
}

/* A sparse shape may be far too large to go through. Its pages are fetched first, since a rank that
 * failed to get one later would leave the others in a read. */
static cairn_status add_pairing(struct comparer *comparer, struct pairing *pairing)
{
    cairn_checkpoint *checkpoint = comparer->sides[comparer->first];
    const cairn_entry *entry = pairing->sides[comparer->first];
    struct slice slice = {0};
    cairn_status status = CAIRN_OK;
    memcpy(slice.sizes, entry->shape, (size_t)entry->ndim * sizeof *slice.sizes);
    if (!is_sparse(pairing))
        return comparer->first == 0 ? add_slice(comparer, pairing, &slice) : CAIRN_OK;
    for (int64_t i = 0; !status && i < entry->chunk_count; i++)
        status = cairn_chunk_at(checkpoint, entry, i, NULL, NULL, NULL);
    if (!all_agree(comparer->invocation, !status))
        return status ? status
                      : cairn_state_fail(NULL, CAIRN_ERR_IO,
                                         "another rank cannot read the list of chunks");
    for (int64_t i = 0; !status && i < entry->chunk_count; i++)
        if (!(status = cairn_chunk_at(checkpoint, entry, i, slice.offsets, slice.sizes, NULL)))
            status = add_slice(comparer, pairing, &slice);
    return status;
}

static void gather_findings(const struct invocation *invocation, struct pairing *pairings,
                            size_t count)
{
    enum { BATCH = 1024 };
    for (size_t first = 0; invocation->ranks > 1 && first < count; first += BATCH) {
        const size_t size = count - first < BATCH ? count - first : BATCH;
        int64_t counts[BATCH][2];
        double largest[BATCH];
        for (size_t i = 0; i < size; i++) {
            counts[i][0] = pairings[first + i].different;
            counts[i][1] = pairings[first + i].one_sided;
            largest[i] = pairings[first + i].largest;
        }
        MPI_Allreduce(MPI_IN_PLACE, counts, 2 * (int)size, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, largest, (int)size, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        for (size_t i = 0; i < size; i++)
            pairings[first + i] =
                (struct pairing){{pairings[first + i].sides[0], pairings[first + i].sides[1]},
                                 counts[i][0],
                                 counts[i][1],
                                 largest[i]};
    }
}

bool compare_cells(const struct invocation *invocation, cairn_checkpoint *const sides[2],
                   double tolerance, struct pairing *pairings, size_t count)
{
    struct comparer comparer = {invocation,
                                sides,
                                tolerance,
                                .memory = {malloc(ROUND_BYTES), malloc(ROUND_BYTES)},
                                calloc(ROUND_PIECES, sizeof(struct part)),
                                .progress = {"comparing"}};
    const bool ready = comparer.memory[0] && comparer.memory[1] && comparer.parts && pairings;
    cairn_status status = all_agree(invocation, ready) && ready
                              ? CAIRN_OK
                              : cairn_state_fail(NULL, CAIRN_ERR_MEMORY, "out of memory");
    for (size_t i = 0; !status && ready && i < count; i++)
        comparer.total += (double)pairings[i].sides[0]->bytes +
                          (is_sparse(&pairings[i]) ? (double)pairings[i].sides[1]->bytes : 0);
    for (; !status && ready && comparer.first < 2; comparer.first++) {
        for (size_t i = 0; !status && i < count; i++)
            status = add_pairing(&comparer, &pairings[i]);
        if (!status)
            status = run_round(&comparer);
    }
    progress_end(&comparer.progress);
    if (!status && ready)
        gather_findings(invocation, pairings, count);
    else if (invocation->speaks)
        complain(EXIT_FAILED, "%s", cairn_last_error());
    free(comparer.memory[0]);
    free(comparer.memory[1]);
    free(comparer.parts);
    return !status;
}
