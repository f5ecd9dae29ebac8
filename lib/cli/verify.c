#include "cli.h"

#include <string.h>

static void report_damage(const char *key, const char *message, void *user)
{
    (void)key;
    complain(EXIT_FAILED, "%s", message);
    ++*(size_t *)user;
}

static void tell_soundness(const char *path, const cairn_checkpoint *checkpoint)
{
    const cairn_summary *summary = cairn_describe(checkpoint);
    const size_t keys = cairn_entry_count(checkpoint);
    print_text(stdout, path, strlen(path));
    printf(": ok, %zu key%s, %s checked\n", keys, keys == 1 ? "" : "s",
           size_text(summary->stored_bytes).text);
    if (!summary->decodable)
        printf("The bytes are as they were stored. They were not decoded, which takes %s.\n",
               summary->extensions);
}

cairn_status verify_and_tell(const struct invocation *invocation, const char *path,
                             cairn_status opened, cairn_checkpoint *checkpoint)
{
    size_t findings = 0;
    cairn_status status = opened ? opened : cairn_verify_with(checkpoint, report_damage, &findings);
    if (!invocation->speaks)
        return status;
    if (status == CAIRN_ERR_CORRUPT && findings > 0)
        complain(EXIT_FAILED, "%s is damaged", path);
    else if (status)
        complain(EXIT_FAILED, "%s", cairn_last_error());
    else
        tell_soundness(path, checkpoint);
    return status;
}

static int run_verify(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    return verify_and_tell(invocation, invocation->path, CAIRN_OK, checkpoint) ? EXIT_FAILED
                                                                               : EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "PATH",
    .help = "Checks every byte of a checkpoint, and names each damaged file and key.\n"
            "For a series, checks each step that a resume could use.\n\n"
            "Example: mpirun -n 16 cairn verify run/checkpoint\n",
    .operands = {"PATH"},
    .parallel = true,
    .run = run_verify,
    .run_series = verify_series,
};
