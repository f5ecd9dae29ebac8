/* Runs each target on the files in DIRECTORY/TARGET, with no fuzzer.
 *
 *     fuzz_replay DIRECTORY...
 */
#include "fuzz.h"
#include "memory_files.h"

#include "os/directory.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct path current;

static void name_the_input(int number __attribute__((unused)))
{
    static const char start[] = "\nThe input was ";
    _exit(write(STDERR_FILENO, start, sizeof start - 1) > 0 &&
                  write(STDERR_FILENO, current.text, strlen(current.text)) > 0
              ? 1
              : 2);
}

/* Counts the inputs that were refused, and those that were taken. */
static void replay(const struct target *target, const char *directory, int counts[2])
{
    const struct path folder = path_join(directory, target->name);
    struct buffer names = {0};
    const cairn_status status = directory_list(&posix_file_system, folder.text, &names);
    expect(!status || status == CAIRN_ERR_NOT_FOUND);
    for (const char *name = NULL; (name = names_next(&names, name)) != NULL;) {
        current = path_join(folder.text, name);
        const struct span input = read_real_file(current.text);
        counts[target->run(input)]++;
        free((char *)input.text);
    }
    buffer_free(&names);
}

int main(int count, char **arguments)
{
    bool failed = false;
    fuzz_start();
    signal(SIGABRT, name_the_input);
    for (const struct target *target = targets; target->name; target++) {
        int counts[2] = {0};
        for (int i = 1; i < count; i++)
            replay(target, arguments[i], counts);
        fprintf(stderr, "%-12s %4d taken, %4d refused\n", target->name, counts[1], counts[0]);
        /* A target that takes nothing has stopped getting past a checksum, and tests little. */
        failed |= counts[0] == 0 || counts[1] == 0;
    }
    return failed;
}
