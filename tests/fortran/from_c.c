/* Loads what grid.f90 and particles.f90 saved into plain arrays of C, and checks each value. */
#define CAIRN_NO_MPI
#include <cairn.h>

#include <stdio.h>
#include <stdlib.h>

static cairn_context *context;

static void load(const char *path, const char *key, int ndim, const int64_t *shape, void *data)
{
    cairn_state *state = cairn_state_new();
    cairn_add_tensor(state, key, &(cairn_tensor){CAIRN_I32, ndim, shape, .data = data});
    if (cairn_load(context, state, path, NULL)) {
        fprintf(stderr, "%s\n", cairn_last_error());
        exit(1);
    }
    cairn_state_free(state);
}

static void expect(const char *key, int found, int wanted)
{
    if (found != wanted) {
        fprintf(stderr, "%s holds %d in place of %d\n", key, found, wanted);
        exit(1);
    }
}

static void check_grid(const char *key)
{
    int32_t u[4][3][2];
    load("grid", key, 3, (int64_t[]){4, 3, 2}, u);
    for (int i = 1; i <= 4; i++)
        for (int j = 1; j <= 3; j++)
            for (int k = 1; k <= 2; k++)
                expect(key, u[i - 1][j - 1][k - 1], 100 * i + 10 * j + k);
}

static void check_rows(const char *key)
{
    int32_t x[7][3];
    load("particles", key, 2, (int64_t[]){7, 3}, x);
    for (int n = 1; n <= 7; n++)
        for (int d = 1; d <= 3; d++)
            expect(key, x[n - 1][d - 1], 10 * n + d);
}

static void check_stress(void)
{
    int32_t stress[7][2][3];
    load("particles", "stress", 3, (int64_t[]){7, 2, 3}, stress);
    for (int n = 1; n <= 7; n++)
        for (int a = 1; a <= 2; a++)
            for (int b = 1; b <= 3; b++)
                expect("stress", stress[n - 1][a - 1][b - 1], 10 * n + a + 2 * (b - 1));
}

int main(void)
{
    static const char *const grids[] = {"bounds", "halo",    "lopsided", "global",
                                        "bare",   "section", "strided",  "whole"};
    if (cairn_init_serial(NULL, &context))
        return 1;
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++)
        check_grid(grids[i]);
    check_rows("x");
    check_rows("long");
    check_rows("force");
    check_stress();
    return cairn_finalize(context) != CAIRN_OK;
}
