#include "base/options.h"

#include "base/checked.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct word {
    const char *text;
    int64_t value;
};

struct option {
    const char *name;
    size_t offset;
    struct word words[4];
    /* For a value that is none of the words, with its description. */
    bool (*parse)(struct span value, const struct option *option, void *field);
    const char *form;
    int64_t least;
    int64_t most;
};

/* Takes the leading digits off `text`. Returns how many there were, or 0 for too many. */
static int take_digits(struct span *text, int64_t *value)
{
    int count = 0;
    for (*value = 0; text->size > 0 && *text->text >= '0' && *text->text <= '9'; count++) {
        if (count == 18)
            return 0;
        *value = *value * 10 + (*text->text++ - '0');
        text->size--;
    }
    return count;
}

static bool take(struct span *text, char c)
{
    if (text->size == 0 || *text->text != c)
        return false;
    *text = (struct span){text->text + 1, text->size - 1};
    return true;
}

static bool store(int64_t value, const struct option *option, void *field)
{
    memcpy(field, &value, sizeof value);
    return value >= option->least && value <= option->most;
}

static bool parse_integer(struct span text, const struct option *option, void *field)
{
    int64_t value;
    bool negative = take(&text, '-');
    return take_digits(&text, &value) && text.size == 0 &&
           store(negative ? -value : value, option, field);
}

static bool parse_size(struct span text, const struct option *option, void *field)
{
    static const struct word units[] = {
        {"", 1},
        {"B", 1},
        {"K", KIB},
        {"KiB", KIB},
        {"KB", 1000},
        {"M", MIB},
        {"MiB", MIB},
        {"MB", 1000000},
        {"G", GIB},
        {"GiB", GIB},
        {"GB", 1000000000},
        {"T", KIB * GIB},
        {"TiB", KIB * GIB},
        {"TB", 1000000000000},
    };
    int64_t whole;
    int64_t decimals = 0;
    if (!take_digits(&text, &whole))
        return false;
    int places = take(&text, '.') ? take_digits(&text, &decimals) : 0;
    double fraction = (double)decimals;
    while (places-- > 0)
        fraction /= 10;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (span_alike(span_trim(text), span_of(units[i].text))) {
            double bytes = ((double)whole + fraction) * (double)units[i].value;
            return bytes <= (double)option->most && store((int64_t)bytes, option, field);
        }
    }
    return false;
}

/* The registry checks the descriptors themselves. */
static bool parse_descriptors(struct span text, const struct option *option, void *field)
{
    if ((int64_t)text.size > option->most)
        return false;
    memset(field, 0, EXTENSIONS_SIZE);
    if (!span_alike(text, span_of("none")))
        memcpy(field, text.text, text.size);
    return true;
}

#define FIELD(field) .name = #field, .offset = offsetof(struct options, field)

static const struct option known_options[] = {
    {FIELD(format), .words = {{"native", 0}}},
    {FIELD(compression), .words = {{"none", COMPRESSION_NONE}, {"zstd", COMPRESSION_ZSTD}}},
    {FIELD(level), .parse = parse_integer, "a number from -7 to 22", -7, 22},
    {FIELD(extensions), .parse = parse_descriptors,
     "none, or descriptors joined by + in at most 511 bytes", 0, EXTENSIONS_SIZE - 1},
    {FIELD(files), .words = {{"auto", FILES_AUTO}, {"rank", FILES_RANK}, {"node", 1}},
     parse_integer, "a count for each node", 1, INT32_MAX},
    {FIELD(threads), .words = {{"auto", THREADS_AUTO}}, parse_integer, "a count from 0 to 256", 0,
     THREADS_MAX},
    {FIELD(buffer), .parse = parse_size, "a size from 64KiB to 1TiB, such as 64MiB", 64 * KIB,
     KIB *GIB},
    {FIELD(io), .words = {{"auto", IO_AUTO}, {"direct", IO_DIRECT}, {"buffered", IO_BUFFERED}}},
    {FIELD(sync), .words = {{"true", true}, {"false", false}}},
    {FIELD(overwrite), .words = {{"true", true}, {"false", false}}},
    {FIELD(replicas), .words = {{"check", REPLICAS_CHECK}, {"trust", REPLICAS_TRUST}}},
    {FIELD(missing), .words = {{"error", KEYS_ERROR}, {"ignore", KEYS_IGNORE}}},
    {FIELD(unused), .words = {{"ignore", KEYS_IGNORE}, {"error", KEYS_ERROR}}},
    {FIELD(log), .words = {{"off", LOG_OFF}, {"summary", LOG_SUMMARY}, {"debug", LOG_DEBUG}}},
};

struct options options_default(void)
{
    return (struct options){
        .level = 1,
        .threads = THREADS_AUTO,
        .buffer = 64 * MIB,
        .sync = true,
        .overwrite = true,
        .unused = KEYS_IGNORE,
    };
}

static cairn_status set_value(struct options *options, const struct option *option,
                              struct span value)
{
    void *field = (char *)options + option->offset;
    char choices[256] = "";
    for (const struct word *word = option->words; word->text; word++) {
        if (span_alike(value, span_of(word->text))) {
            memcpy(field, &word->value, sizeof word->value);
            return CAIRN_OK;
        }
        text_append(choices, sizeof choices, "%s%s", *choices ? ", " : "", word->text);
    }
    if (option->parse && option->parse(value, option, field))
        return CAIRN_OK;
    if (option->form)
        text_append(choices, sizeof choices, "%s%s", *choices ? ", or " : "", option->form);
    return error_set(CAIRN_ERR_ARGUMENT, "the option %s cannot be \"%.*s\"; it takes %s",
                     option->name, SPAN_PRINT(value), choices);
}

static cairn_status set_option(struct options *options, struct span setting)
{
    struct span name = span_trim(span_cut(&setting, '='));
    char names[256] = "";
    for (size_t i = 0; i < COUNT_OF(known_options); i++) {
        const struct option *option = &known_options[i];
        if (!span_alike(name, span_of(option->name)))
            continue;
        if (!setting.text)
            return error_set(CAIRN_ERR_ARGUMENT, "the option %s needs a value: write %s=VALUE",
                             option->name, option->name);
        return set_value(options, option, span_trim(setting));
    }
    for (size_t i = 0; i < COUNT_OF(known_options); i++)
        text_append(names, sizeof names, "%s%s", i ? ", " : "", known_options[i].name);
    return error_set(CAIRN_ERR_ARGUMENT, "unknown option \"%.*s\"; the options are %s",
                     SPAN_PRINT(name), names);
}

cairn_status options_parse(struct options *options, const char *text)
{
    cairn_status status = CAIRN_OK;
    for (struct span rest = span_of(text ? text : ""); !status && rest.text;) {
        struct span setting = span_trim(span_cut(&rest, ','));
        if (setting.size > 0)
            status = set_option(options, setting);
    }
    return status;
}

cairn_status options_parse_environment(struct options *options)
{
    cairn_status status = options_parse(options, getenv("CAIRN_OPTIONS"));
    return status ? error_set(status, "in CAIRN_OPTIONS: %s", cairn_last_error()) : CAIRN_OK;
}
