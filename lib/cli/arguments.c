#include "cli.h"

#include <string.h>

static const struct {
    const char *name;
    enum flag flag;
} flags[] = {
    {"--json", FLAG_JSON},       {"--chunks", FLAG_CHUNKS},
    {"--raw", FLAG_RAW},         {"--npy", FLAG_NPY},
    {"--slice", FLAG_SLICE},     {"-o", FLAG_OPTIONS},
    {"--options", FLAG_OPTIONS}, {"--alone", FLAG_ALONE},
    {"--graph", FLAG_GRAPH},     {"--tolerance", FLAG_TOLERANCE},
    {"--prefix", FLAG_PREFIX},
};

static int misuse(const struct invocation *invocation, const char *problem, const char *word)
{
    const struct command *command = invocation->command;
    complain(EXIT_USAGE, "%s%s", problem, word);
    fprintf(stderr, "Usage: cairn %s %s\n", command->name, command->synopsis);
    return EXIT_USAGE;
}

static unsigned find_flag(const struct command *command, const char *word)
{
    const size_t size = strcspn(word, "=");
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strlen(flags[i].name) == size && !strncmp(word, flags[i].name, size))
            return flags[i].flag & (command->flags | FLAG_OPTIONS | FLAG_ALONE);
    return 0;
}

/* Takes the flag at `*at`, with its value, which follows an "=" or is the next word. */
static int take_flag(int count, char **words, int *at, struct invocation *invocation)
{
    const char *word = words[*at];
    const unsigned flag = find_flag(invocation->command, word);
    const char *value = strchr(word, '=');
    const bool takes_value = flag & (FLAG_SLICE | FLAG_TOLERANCE | FLAG_PREFIX | FLAG_OPTIONS);
    if (!flag || (value && !takes_value))
        return misuse(invocation, "unknown flag ", word);
    invocation->flags |= flag;
    if (!takes_value)
        return EXIT_DONE;
    if (!value && *at + 1 == count)
        return misuse(invocation, "a value must follow ", word);
    value = value ? value + 1 : words[++*at];
    if (flag != FLAG_OPTIONS) {
        *(flag == FLAG_SLICE    ? &invocation->slice
          : flag == FLAG_PREFIX ? &invocation->prefix
                                : &invocation->tolerance) = value;
        return EXIT_DONE;
    }
    const size_t used = strlen(invocation->options);
    const size_t room = sizeof invocation->options - used;
    if ((size_t)snprintf(invocation->options + used, room, "%s,", value) >= room)
        return misuse(invocation, "the options are too long", "");
    return EXIT_DONE;
}

int arguments_parse(int count, char **words, struct invocation *invocation)
{
    const char *const *operands = invocation->command->operands;
    bool flags_ended = false;
    int outcome = EXIT_DONE;
    for (int at = 0; !outcome && at < count && !invocation->help; at++) {
        const char *word = words[at];
        if (!flags_ended && !strcmp(word, "--"))
            flags_ended = true;
        else if (!flags_ended && (!strcmp(word, "--help") || !strcmp(word, "-h")))
            invocation->help = true;
        else if (!flags_ended && word[0] == '-' && word[1])
            outcome = take_flag(count, words, &at, invocation);
        else if (!invocation->path)
            invocation->path = word;
        else if (operands[1] && !invocation->second)
            invocation->second = word;
        else
            outcome = misuse(invocation, "one argument too many: ", word);
    }
    if (outcome || invocation->help)
        return outcome;
    if (!invocation->path || (operands[1] && !invocation->second))
        return misuse(invocation, "missing ", operands[invocation->path != NULL]);
    if ((invocation->flags & FLAG_GRAPH) && (invocation->flags & (FLAG_JSON | FLAG_CHUNKS)))
        return misuse(invocation, "--graph goes without --json and --chunks", "");
    if ((invocation->flags & FLAG_RAW) && (invocation->flags & FLAG_NPY))
        return misuse(invocation, "choose one of --raw and --npy", "");
    return EXIT_DONE;
}
