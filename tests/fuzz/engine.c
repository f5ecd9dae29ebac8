/* What libFuzzer calls. One program has all the targets, and FUZZ_TARGET names the one to run. */
#include "fuzz.h"
#include "json_mutator.h"

#include <stdio.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const char *data, size_t size);
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

static const struct target *chosen;

int LLVMFuzzerInitialize(int *count __attribute__((unused)),
                         char ***arguments __attribute__((unused)))
{
    const char *name = getenv("FUZZ_TARGET");
    for (chosen = targets; name && chosen->name; chosen++) {
        if (!strcmp(chosen->name, name)) {
            fuzz_start();
            return 0;
        }
    }
    fputs("Set FUZZ_TARGET to one of:", stderr);
    for (chosen = targets; chosen->name; chosen++)
        fprintf(stderr, " %s", chosen->name);
    fputs("\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    chosen->run((struct span){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed)
{
    return chosen->has_json && seed % 4 && json_mutate(data, &size, capacity, seed)
               ? size
               : LLVMFuzzerMutate(data, size, capacity);
}
