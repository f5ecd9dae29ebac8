#include "cli.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool ends_in(const char *path, const char *ending)
{
    size_t size = strlen(path);
    while (size > 0 && path[size - 1] == '/')
        size--;
    return size >= strlen(ending) &&
           !strncasecmp(path + size - strlen(ending), ending, strlen(ending));
}

/* The options come after it, and so override it. */
static const char *format_of_name(const char *path)
{
    return ends_in(path, ".safetensors") ? "format=safetensors,"
           : ends_in(path, ".pt2")       ? "format=pt2,"
                                         : "";
}

static bool names_format(const char *options)
{
    while (*options && strncasecmp(options, "format", strlen("format")) != 0)
        options++;
    return *options;
}

static int run_convert(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    const char *to = invocation->second;
    const bool to_pipe = !strcmp(to, "-");
    struct progress progress = {"converting"};
    char options[sizeof invocation->options + 32];
    if (to_pipe && isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "a stream is binary; send it to a file or a pipe, and without "
                                    "mpirun, which gives its ranks a terminal");
    if ((ends_in(to, ".pt") || ends_in(to, ".pth")) && !names_format(invocation->options))
        return !invocation->speaks
                   ? EXIT_USAGE
                   : complain(EXIT_USAGE,
                              "%s is named as torch.save's files are, which cairn does not write; "
                              "PyTorch loads -o format=dcp, and NAME.safetensors",
                              to);
    snprintf(options, sizeof options, "%s%s", format_of_name(to), invocation->options);
    cairn_on_progress(invocation->context, invocation->speaks ? progress_show : NULL, &progress);
    const cairn_status status = to_pipe ? cairn_copy_stream(checkpoint, output_write, NULL, options)
                                        : cairn_copy(checkpoint, to, options);
    progress_end(&progress);
    const int outcome = status == CAIRN_ERR_ARGUMENT ? EXIT_USAGE
                        : status                     ? EXIT_FAILED
                                                     : EXIT_DONE;
    /* main says what is wrong with standard output. */
    return status && invocation->speaks && !ferror(stdout)
               ? complain(outcome, "%s", cairn_last_error())
               : outcome;
}

const struct command convert_command = {
    .name = "convert",
    .synopsis = "[-o OPTIONS] FROM TO",
    .help = "Saves a checkpoint again, in bounded memory. The options choose the format and the\n"
            "compression. With no format it is native, unless TO ends in .safetensors or .pt2, or "
            "is -.\n\n"
            "Examples:\n"
            "  cairn convert -o compression=zstd model.safetensors model\n"
            "  mpirun -n 16 cairn convert -o format=dcp run/step-400 for-pytorch\n"
            "  cairn convert -o program=model.pt2 trained trained.pt2\n"
            "  cairn convert run/step-400 - | ssh there cairn convert - copy\n",
    .operands = {"FROM", "TO"},
    .parallel = true,
    .streams = true,
    .run = run_convert,
};
