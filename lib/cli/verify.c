#include "cli.h"

#include <string.h>

static void report_damage(const char *key, const char *message, void *user)
{
    (void)key;
    complain(EXIT_FAILED, "%s", message);
    ++*(size_t *)user;
}

static int run_verify(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    const cairn_summary *summary = cairn_describe(checkpoint);
    const size_t keys = cairn_entry_count(checkpoint);
    size_t findings = 0;
    cairn_status status = cairn_verify_with(checkpoint, report_damage, &findings);
    if (!invocation->speaks)
        return status ? EXIT_FAILED : EXIT_DONE;
    if (status == CAIRN_ERR_CORRUPT && findings > 0)
        return complain(EXIT_FAILED, "%s is damaged", invocation->path);
    if (status)
        return complain(EXIT_FAILED, "%s", cairn_last_error());

    print_text(stdout, invocation->path, strlen(invocation->path));
    printf(": ok, %zu key%s, ", keys, keys == 1 ? "" : "s");
    print_size(summary->stored_bytes);
    puts(" checked");
    if (!summary->decodable)
        printf("The bytes are as they were stored. They were not decoded, which takes %s.\n",
               summary->extensions);
    return EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "PATH",
    .help = "Checks every byte of a checkpoint, and names each damaged file and key.\n\n"
            "Example: mpirun -n 16 cairn verify run/checkpoint\n",
    .parallel = true,
    .run = run_verify,
};
