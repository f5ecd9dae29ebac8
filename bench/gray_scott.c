/* A source of real simulation data for the compression race: the Gray-Scott reaction-diffusion
 * system in a periodic cube, advanced by explicit Euler steps from scattered seeds until its
 * pattern fills the cube. Writes both species to standard output as float64[2,EDGE,EDGE,EDGE]. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { EDGE = 128, CELLS = EDGE * EDGE * EDGE, STEPS = 1000, SEEDS = 150, SEED_EDGE = 8 };

static const double DIFFUSION_U = 0.14, DIFFUSION_V = 0.07, FEED = 0.03, KILL = 0.06;

typedef struct species {
    double u[CELLS];
    double v[CELLS];
} species;

static int cell(int x, int y, int z)
{
    return ((x + EDGE) % EDGE * EDGE + (y + EDGE) % EDGE) * EDGE + (z + EDGE) % EDGE;
}

/* A linear congruential generator, so that every machine starts from the same seeds. */
static int random_coordinate(uint32_t *state)
{
    *state = *state * 1664525U + 1013904223U;
    return (int)(*state >> 16) % EDGE;
}

static void sow(species *now)
{
    for (int i = 0; i < CELLS; i++)
        now->u[i] = 1;
    uint32_t state = 1;
    for (int seed = 0; seed < SEEDS; seed++) {
        int x = random_coordinate(&state);
        int y = random_coordinate(&state);
        int z = random_coordinate(&state);
        for (int i = 0; i < SEED_EDGE * SEED_EDGE * SEED_EDGE; i++) {
            int at = cell(x + i / SEED_EDGE / SEED_EDGE, y + i / SEED_EDGE % SEED_EDGE,
                          z + i % SEED_EDGE);
            now->u[at] = 0.5;
            now->v[at] = 0.25;
        }
    }
}

/* The Laplacian of a field along the row at (x, y). */
static void laplacian(const double *field, int x, int y, double *restrict result)
{
    const double *row = field + cell(x, y, 0);
    const double *west = field + cell(x - 1, y, 0);
    const double *east = field + cell(x + 1, y, 0);
    const double *south = field + cell(x, y - 1, 0);
    const double *north = field + cell(x, y + 1, 0);
    for (int z = 0; z < EDGE; z++)
        result[z] = west[z] + east[z] + south[z] + north[z] - 6 * row[z];
    for (int z = 1; z < EDGE - 1; z++)
        result[z] += row[z - 1] + row[z + 1];
    result[0] += row[EDGE - 1] + row[1];
    result[EDGE - 1] += row[EDGE - 2] + row[0];
}

static void advance_row(const species *now, species *restrict next, int x, int y)
{
    double spread_u[EDGE];
    double spread_v[EDGE];
    laplacian(now->u, x, y, spread_u);
    laplacian(now->v, x, y, spread_v);
    int row = cell(x, y, 0);
    for (int z = 0; z < EDGE; z++) {
        double u = now->u[row + z];
        double v = now->v[row + z];
        double reaction = u * v * v;
        next->u[row + z] = u + DIFFUSION_U * spread_u[z] - reaction + FEED * (1 - u);
        next->v[row + z] = v + DIFFUSION_V * spread_v[z] + reaction - (FEED + KILL) * v;
    }
}

int main(void)
{
    species *buffers = calloc(2, sizeof *buffers);
    if (!buffers) {
        perror("gray-scott");
        return EXIT_FAILURE;
    }
    sow(&buffers[0]);
    for (int step = 0; step < STEPS; step++)
        for (int row = 0; row < EDGE * EDGE; row++)
            advance_row(&buffers[step % 2], &buffers[(step + 1) % 2], row / EDGE, row % EDGE);

    bool written =
        fwrite(&buffers[STEPS % 2], sizeof *buffers, 1, stdout) == 1 && fflush(stdout) == 0;
    if (!written)
        perror("gray-scott");
    free(buffers);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
