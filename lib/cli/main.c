#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct command *const commands[] = {&ls_command,   &cat_command,     &verify_command,
                                                 &diff_command, &convert_command, &check_command,
                                                 NULL};

static void print_help(FILE *out)
{
    fprintf(out, "cairn looks into the checkpoints of MPI programs and of PyTorch.\n\nUsage:\n");
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  cairn %s %s\n", (*command)->name, (*command)->synopsis);
    fprintf(out,
            "  cairn --help | --version | COMMAND --help\n\n"
            "Each command takes the library's options as -o name=value,name=value.\n"
            "A path is a native or DCP directory; a file of torch.save, safetensors, a stream or\n"
            "torch.export; or - for a stream on standard input or output.\n"
            "Under mpirun or srun, rank 0 prints and all share the work of verify, diff and\n"
            "convert; with --alone, each copy works by itself.\n"
            "Exit status: 0 done, 1 damaged, different or failed, 2 wrong usage.\n");
}

/* What the launcher says, which is known without starting MPI: the first variable that is set. */
static long launcher_number(const char *open_mpi, const char *pmi, const char *slurm, long alone)
{
    const char *text = getenv(open_mpi) ? getenv(open_mpi) : getenv(pmi);
    if (!text && getenv("SLURM_STEP_NUM_TASKS")) /* a batch script has the rest set too */
        text = getenv(slurm);
    return text ? strtol(text, NULL, 10) : alone;
}

/* The path is no checkpoint, as this thread's message says, but it may be a series. */
static int run_on_series(const struct invocation *invocation)
{
    char absence[8192];
    struct step_list list = {0};
    int outcome = EXIT_FAILED;
    snprintf(absence, sizeof absence, "%s", cairn_last_error());
    const cairn_status status = step_list_read(invocation, &list);
    const cairn_step *newest = step_list_newest(&list);
    if (!status && list.count > 0 && invocation->command->run_series)
        outcome = invocation->command->run_series(invocation, &list);
    else if (invocation->speaks && !status && newest)
        complain(outcome, "%s is a series; name one of its steps, such as %s", invocation->path,
                 newest->path);
    else if (invocation->speaks)
        complain(outcome, "%s",
                 status == CAIRN_ERR_MEMORY   ? "out of memory"
                 : status == CAIRN_ERR_EXISTS ? cairn_last_error()
                                              : absence);
    step_list_free(&list);
    return outcome;
}

static int run(struct invocation *invocation, bool parallel)
{
    cairn_checkpoint *checkpoint = NULL;
    cairn_status status =
        parallel ? cairn_init(MPI_COMM_WORLD, invocation->options, &invocation->context)
                 : cairn_init_serial(invocation->options, &invocation->context);
    int outcome = status == CAIRN_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
    if (!status)
        status = input_open(invocation, invocation->path, &checkpoint);
    if (!status)
        outcome = invocation->command->run(invocation, checkpoint);
    else if (status == CAIRN_ERR_NOT_FOUND)
        outcome = run_on_series(invocation);
    else if (invocation->speaks)
        complain(outcome, "%s", cairn_last_error());
    cairn_close(checkpoint);
    cairn_finalize(invocation->context);
    return outcome;
}

static int launch(struct invocation *invocation)
{
    if (invocation->flags & FLAG_ALONE)
        invocation->speaks = true;
    const bool has_pipe =
        !strcmp(invocation->path, "-") || (invocation->second && !strcmp(invocation->second, "-"));
    if (!invocation->command->parallel || has_pipe || (invocation->flags & FLAG_ALONE) ||
        launcher_number("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", 1) <= 1)
        return invocation->speaks ? run(invocation, false) : EXIT_DONE;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &invocation->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &invocation->ranks);
    invocation->speaks = invocation->rank == 0;
    int outcome = run(invocation, true);
    fflush(stdout);
    MPI_Finalize();
    return outcome;
}

static int dispatch(int count, char **words, struct invocation *invocation)
{
    if (count == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(words[0], "--version")) {
        if (invocation->speaks)
            printf("cairn %s\n", cairn_version());
        return EXIT_DONE;
    }
    invocation->help =
        !strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcasecmp(words[0], "help");
    for (const struct command *const *command = commands; *command; command++)
        if (!strcasecmp(words[invocation->help && count > 1], (*command)->name))
            invocation->command = *command;
    if (!invocation->command && !invocation->help)
        return complain(
            EXIT_USAGE,
            "unknown command \"%s\"; the commands are ls, cat, verify, diff, convert and check",
            words[0]);

    int outcome = invocation->help ? EXIT_DONE : arguments_parse(count - 1, words + 1, invocation);
    const struct command *command = invocation->command;
    if (outcome || !invocation->help)
        return outcome ? outcome : launch(invocation);
    if (invocation->speaks && command)
        printf("Usage: cairn %s %s\n\n%s", command->name, command->synopsis, command->help);
    else if (invocation->speaks)
        print_help(stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {
        .ranks = 1,
        .speaks = launcher_number("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", 0) == 0};
    int outcome = dispatch(argc - 1, argv + 1, &invocation);
    if (fflush(stdout) || ferror(stdout))
        return errno == EPIPE ? EXIT_FAILED
                              : complain(EXIT_FAILED, "writing the output: %s", strerror(errno));
    return outcome;
}
