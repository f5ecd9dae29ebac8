#include "cli.h"

#include <cairn_program.h>
#include <string.h>

static void report_misfit(const char *name, const char *message, void *user)
{
    (void)name;
    print_text(stdout, message, strlen(message));
    putchar('\n');
    ++*(size_t *)user;
}

static int run_check(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    cairn_checkpoint *archive = NULL;
    const cairn_program *program = NULL;
    size_t misfits = 0;
    cairn_status status = input_open(invocation, invocation->second, &archive);
    if (!status)
        status = cairn_get_program(archive, &program);
    if (!status)
        status = cairn_check(checkpoint, program, invocation->prefix, report_misfit, &misfits);
    fflush(stdout);
    if (misfits > 0) {
        complain(EXIT_FAILED, "%s does not fit %s", invocation->path, invocation->second);
    } else if (status) {
        complain(EXIT_FAILED, "%s", cairn_last_error());
    } else {
        print_text(stdout, invocation->path, strlen(invocation->path));
        puts(": ok, it has every parameter and buffer of the program");
    }
    cairn_close(archive);
    return status ? EXIT_FAILED : EXIT_DONE;
}

const struct command check_command = {
    .name = "check",
    .synopsis = "[--prefix KEY] PATH PROGRAM.pt2",
    .help = "Names each parameter and buffer of an exported program that the checkpoint lacks, or "
            "has in\n"
            "another shape or type.\n\n"
            "  --prefix KEY  where they lie in the checkpoint, such as model; otherwise that is "
            "worked out\n",
    .flags = FLAG_PREFIX,
    .operands = {"PATH", "PROGRAM.pt2"},
    .run = run_check,
};
