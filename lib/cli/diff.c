#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct differ {
    const struct invocation *invocation;
    cairn_checkpoint *sides[2];
    const char *paths[2];
    size_t differences;
};

/* Starts a line about the key, and says whether this rank is to go on with it. */
static bool tell(struct differ *differ, const cairn_entry *entry)
{
    differ->differences++;
    if (differ->invocation->speaks) {
        print_text(stdout, entry->key, strlen(entry->key));
        fputs(": ", stdout);
    }
    return differ->invocation->speaks;
}

static void print_type(const cairn_entry *entry)
{
    static const char *const kinds[] = {[CAIRN_KIND_STRING] = "a string",
                                        [CAIRN_KIND_BYTES] = "bytes",
                                        [CAIRN_KIND_OBJECT] = "an object"};
    if (entry->kind > CAIRN_KIND_SCALAR) {
        printf("%s of %s", kinds[entry->kind], size_text(entry->bytes).text);
    } else {
        fputs(cairn_dtype_name(entry->dtype), stdout);
        print_numbers(entry->ndim, entry->shape);
    }
}

/* A scalar is as good as a tensor with no axes, which some formats make of it. */
static bool have_one_type(const cairn_entry *a, const cairn_entry *b)
{
    return (a->kind == b->kind || (a->kind <= CAIRN_KIND_SCALAR && b->kind <= CAIRN_KIND_SCALAR)) &&
           a->dtype == b->dtype && a->ndim == b->ndim &&
           !memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape);
}

/* One value has many pickles, so objects are compared as JSON where both are plain. */
static bool are_equal_objects(const struct differ *differ, const struct pairing *pairing)
{
    const char *json[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++)
        if (pairing->sides[side]->kind == CAIRN_KIND_OBJECT)
            cairn_get_object(differ->sides[side], pairing->sides[side]->key, NULL, &json[side]);
    return json[0] && json[1] && !strcmp(json[0], json[1]);
}

static void tell_mismatch(struct differ *differ, const struct pairing *pairing)
{
    if (are_equal_objects(differ, pairing) || !tell(differ, pairing->sides[0]))
        return;
    print_type(pairing->sides[0]);
    fputs(" against ", stdout);
    print_type(pairing->sides[1]);
    putchar('\n');
}

static size_t pair_keys(struct differ *differ, struct pairing *pairings)
{
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < cairn_entry_count(differ->sides[side]); i++) {
            const cairn_entry *entry = cairn_entry_at(differ->sides[side], i);
            const struct pairing pairing = {{entry, cairn_find(differ->sides[!side], entry->key)}};
            if (!pairing.sides[1] && tell(differ, entry)) {
                fputs("only in ", stdout);
                print_text(stdout, differ->paths[side], strlen(differ->paths[side]));
                putchar('\n');
            } else if (pairing.sides[1] && side == 0 && have_one_type(entry, pairing.sides[1])) {
                pairings[count++] = pairing;
            } else if (pairing.sides[1] && side == 0) {
                tell_mismatch(differ, &pairing);
            }
        }
    }
    return count;
}

static void tell_cells(struct differ *differ, const struct pairing *pairing)
{
    const cairn_entry *entry = pairing->sides[0];
    if (pairing->one_sided > 0 && tell(differ, entry))
        printf("%" PRId64 " cells are stored on one side only\n", pairing->one_sided);
    if (pairing->different == 0 || are_equal_objects(differ, pairing) || !tell(differ, entry))
        return;
    if (entry->kind > CAIRN_KIND_SCALAR) {
        puts("the values differ");
        return;
    }
    printf("%" PRId64 " of %" PRId64 " values differ, by up to %g\n", pairing->different,
           entry->bytes / (int64_t)cairn_dtype_size(entry->dtype), pairing->largest);
}

static int run_diff(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    struct differ differ = {invocation, {checkpoint}, {invocation->path, invocation->second}};
    char *end = "";
    const double tolerance = invocation->tolerance ? strtod(invocation->tolerance, &end) : 0;
    if (end[strspn(end, " ")] || end == invocation->tolerance || !(tolerance >= 0) ||
        isinf(tolerance))
        return invocation->speaks
                   ? complain(EXIT_USAGE,
                              "--tolerance takes a number from 0 up, such as 1e-9, and not \"%s\"",
                              invocation->tolerance)
                   : EXIT_USAGE;
    if (input_open(invocation, invocation->second, &differ.sides[1]))
        return invocation->speaks ? complain(EXIT_FAILED, "%s", cairn_last_error()) : EXIT_FAILED;
    struct pairing *pairings = calloc(cairn_entry_count(checkpoint) + 1, sizeof *pairings);
    const size_t count = pairings ? pair_keys(&differ, pairings) : 0;
    fflush(stdout);
    const bool compared = compare_cells(invocation, differ.sides, tolerance, pairings, count);
    for (size_t i = 0; compared && i < count; i++)
        tell_cells(&differ, &pairings[i]);
    free(pairings);
    cairn_close(differ.sides[1]);
    return compared && differ.differences == 0 ? EXIT_DONE : EXIT_FAILED;
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "[--tolerance X] A B",
    .help =
        "Compares two checkpoints' values, however each was split or stored, and prints a line "
        "for\n"
        "each key that differs. A NaN equals a NaN, and 0 equals -0.\n\n"
        "  --tolerance X  numbers that are at most X apart count as equal\n\n"
        "Example: mpirun -n 16 cairn diff --tolerance 1e-12 run/step-400 reference.safetensors\n",
    .flags = FLAG_TOLERANCE,
    .operands = {"A", "B"},
    .parallel = true,
    .run = run_diff,
};
