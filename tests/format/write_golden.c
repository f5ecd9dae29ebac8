/* Writes the golden checkpoints: mpirun -n 4 write_golden DIRECTORY */
#include <stdio.h>
#include <string.h>

#include "golden_keys.h"

enum { HOLDERS = GOLDEN_RANKS - 1 };

static char memory[GOLDEN_KEYS][GOLDEN_MAX_BYTES];

static void add_rows(cairn_state *state, const struct golden_key *key, char *values, int64_t first,
                     int64_t count)
{
    const int64_t row = key->ndim == 2 ? key->shape[1] : 1;
    const uint64_t flags[] = {
        [APPENDED] = CAIRN_APPEND, [ISLANDS] = CAIRN_SPARSE, [SHARED] = CAIRN_OVERLAP};
    cairn_add_tensor(state, key->key,
                     &(cairn_tensor){key->dtype, key->ndim, key->shape, (int64_t[]){first, 0},
                                     (int64_t[]){count, row},
                                     values + first * row * (int64_t)cairn_dtype_size(key->dtype),
                                     .flags = flags[key->cut]});
}

/* For elements of one byte. */
static void add_columns(cairn_state *state, const struct golden_key *key, const char *values)
{
    static char columns[GOLDEN_MAX_BYTES];
    for (int64_t i = 0; i < key->shape[0]; i++)
        for (int64_t j = 0; j < key->shape[1]; j++)
            columns[j * key->shape[0] + i] = values[i * key->shape[1] + j];
    cairn_add_tensor(
        state, key->key,
        &(cairn_tensor){key->dtype, 2, key->shape, .data = columns, .flags = CAIRN_COLUMN_MAJOR});
}

static void add_key(cairn_state *state, const struct golden_key *key, char *values, int rank)
{
    const size_t size = golden_values(key, values);
    int64_t first;
    int64_t count;
    cairn_split(key->shape[0], HOLDERS, rank, &first, &count);
    if (rank == HOLDERS && key->cut != ROWS)
        return;
    if (key->kind == CAIRN_KIND_SCALAR)
        cairn_add_scalar(state, key->key, key->dtype, values);
    else if (key->kind == CAIRN_KIND_STRING)
        cairn_set_string(state, key->key, values);
    else if (key->kind == CAIRN_KIND_BYTES)
        cairn_add_bytes(state, key->key, values, size);
    else if (key->cut == ROWS || key->cut == APPENDED)
        add_rows(state, key, values, first, count);
    else if (key->cut == ISLANDS)
        add_rows(state, key, values, first + 1, count - 1);
    else if (key->cut == SHARED)
        add_rows(state, key, memset(values, 0, size * (size_t)first / (size_t)key->shape[0]),
                 first - (rank > 0), count + (rank > 0));
    else if (key->cut == REPLICATED)
        add_rows(state, key, values, 0, key->shape[0]);
    else if (key->cut == COLUMNS)
        add_columns(state, key, values);
    else
        for (int64_t cell = rank; cell < key->shape[0]; cell += HOLDERS)
            add_rows(state, key, values, cell, 1);
}

static cairn_status save_all(const char *directory, int rank)
{
    cairn_context *context;
    cairn_state *state = cairn_state_new();
    for (int i = 0; i < GOLDEN_KEYS; i++) {
        const struct golden_key key = golden_key_at(i);
        add_key(state, &key, memory[i], rank);
    }
    /* The smallest pool gives the smallest blocks. */
    cairn_status status = cairn_init(MPI_COMM_WORLD, "buffer=64KiB,io=buffered", &context);
    for (int i = 0; !status && i < GOLDEN_COUNT; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", directory, golden_checkpoints[i].name);
        status = cairn_save(context, state, path, golden_checkpoints[i].options);
    }
    if (status && rank == 0)
        fprintf(stderr, "%s\n", cairn_last_error());
    cairn_finalize(context);
    cairn_state_free(state);
    return status;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    int result = 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc == 2 && ranks == GOLDEN_RANKS)
        result = save_all(argv[1], rank) != CAIRN_OK;
    else if (rank == 0)
        fprintf(stderr, "usage: mpirun -n %d write_golden DIRECTORY\n", GOLDEN_RANKS);
    MPI_Finalize();
    return result;
}
