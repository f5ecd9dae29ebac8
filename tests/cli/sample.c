/* Saves the checkpoint that the command's tests look into: sample PATH [OPTIONS [shifted]], on 2
 * ranks. The last word moves the chunks of the sparse key by one cell, and changes them. */
#include <cairn.h>

#include <math.h>
#include <stdio.h>

#define AXES(...) ((int64_t[]){__VA_ARGS__})

static void add_vector(cairn_state *state, const char *key, cairn_dtype dtype, int64_t count,
                       void *data)
{
    cairn_add_tensor(state, key,
                     &(cairn_tensor){.dtype = dtype, .ndim = 1, .shape = &count, .data = data});
}

int main(int argc, char **argv)
{
    int rank;
    int32_t cube[2][3][4];
    double reals[] = {0.1, -2, INFINITY, NAN};
    float waves[] = {1, -2, 0.5F, 3};
    uint16_t bfloats[] = {0x3f80, 0xc020};
    unsigned char flags[] = {1, 0};
    unsigned char blob[] = {0x00, 0xff, 0x10};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 24; i++)
        cube[i / 12][i / 4 % 3][i % 4] = i / 12 * 100 + i / 4 % 3 * 10 + i % 4;

    cairn_state *state = cairn_state_new();
    cairn_add_tensor(state, "fields/cube",
                     &(cairn_tensor){.dtype = CAIRN_I32,
                                     .ndim = 3,
                                     .shape = AXES(2, 3, 4),
                                     .offsets = AXES(rank, 0, 0),
                                     .sizes = AXES(1, 3, 4),
                                     .data = cube[rank % 2]});
    cairn_add_tensor(state, "level",
                     &(cairn_tensor){.dtype = CAIRN_I32,
                                     .ndim = 2,
                                     .shape = AXES(INT64_MAX, INT64_MAX),
                                     .offsets = AXES(rank * 1000000000000, argc > 3 ? 6 : 5),
                                     .sizes = AXES(1, 2),
                                     .data = argc > 3 ? (int32_t[]){~1, 0} : cube[rank % 2][0],
                                     .flags = CAIRN_SPARSE});
    cairn_add_tensor(state, "level",
                     &(cairn_tensor){.dtype = CAIRN_I32,
                                     .ndim = 2,
                                     .shape = AXES(INT64_MAX, INT64_MAX),
                                     .sizes = AXES(3, 0),
                                     .flags = CAIRN_SPARSE});
    add_vector(state, "fields/reals", CAIRN_F64, 4, reals);
    add_vector(state, "fields/none", CAIRN_F32, 0, NULL);
    add_vector(state, "layers[0]/waves", CAIRN_C64, 2, waves);
    add_vector(state, "layers[1]/weights", CAIRN_BF16, 2, bfloats);
    add_vector(state, "flags", CAIRN_BOOL, 2, flags);
    cairn_add_bytes(state, "blob", blob, sizeof blob);
    cairn_set_int(state, "step", -9007199254740993);
    cairn_set_float(state, "dt", 0.25);
    cairn_set_float(state, "limit", INFINITY);
    cairn_set_string(state, "title", "a \"caf\xc3\xa9\"\033[2J");

    cairn_context *context;
    cairn_status status = cairn_init(MPI_COMM_WORLD, "sync=false", &context);
    if (!status)
        status = cairn_save(context, state, argv[1], argc > 2 ? argv[2] : NULL);
    if (status)
        fprintf(stderr, "%s\n", cairn_last_error());
    cairn_state_free(state);
    cairn_finalize(context);
    MPI_Finalize();
    return status != CAIRN_OK;
}
