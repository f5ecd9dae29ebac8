#include "cli.h"
#include "graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { INDENT = 2, WIDEST_NAME = 48, LONGEST_SHOWN = 60 };

struct listing {
    cairn_checkpoint *checkpoint;
    bool chunks;
    int width; /* of the column of names */
    const cairn_entry *previous;
};

/* `*value` stays NULL if it takes an extension to read it, since the command has none of a user's.
 */
static cairn_status fetch(const struct listing *listing, const cairn_entry *entry, char **value)
{
    *value = calloc((size_t)entry->bytes + 1, 1); /* a zero byte follows it */
    cairn_status status =
        *value ? slice_read(listing->checkpoint, entry, NULL, *value) : CAIRN_ERR_MEMORY;
    if (status) {
        free(*value);
        *value = NULL;
    }
    return status == CAIRN_ERR_UNSUPPORTED ? CAIRN_OK : status;
}

static cairn_status print_chunks(const struct listing *listing, const cairn_entry *entry, bool json)
{
    int64_t offsets[MAX_AXES];
    int64_t sizes[MAX_AXES];
    int rank;
    for (int64_t i = 0; i < entry->chunk_count; i++) {
        cairn_status status = cairn_chunk_at(listing->checkpoint, entry, i, offsets, sizes, &rank);
        if (status)
            return status;
        if (json)
            printf("%s{\"offsets\": ", i ? ", " : "");
        else
            printf("%*soffsets ", INDENT * entry->depth, "");
        print_numbers(entry->ndim, offsets);
        fputs(json ? ", \"sizes\": " : "  sizes ", stdout);
        print_numbers(entry->ndim, sizes);
        if (json || rank >= 0)
            printf(json ? ", \"rank\": %d}" : "  rank %d", rank);
        fputs(json ? "" : "\n", stdout);
    }
    return CAIRN_OK;
}

/* The tree */

static int print_part(FILE *out, const cairn_part *part)
{
    char index[32];
    snprintf(index, sizeof index, "[%" PRId64 "]", part->index);
    const char *text = part->name ? part->name : index;
    return print_text(out, text, strlen(text));
}

static bool same_part(const cairn_part *a, const cairn_part *b)
{
    return a->name && b->name ? !strcmp(a->name, b->name)
                              : !a->name && !b->name && a->index == b->index;
}

static cairn_status measure_entry(const cairn_entry *entry, void *user)
{
    struct listing *listing = user;
    const int width =
        INDENT * (entry->depth - 1) + print_part(NULL, &entry->path[entry->depth - 1]);
    if (width > listing->width && width <= WIDEST_NAME)
        listing->width = width;
    return CAIRN_OK;
}

static void print_branches(struct listing *listing, const cairn_entry *entry)
{
    const cairn_entry *previous = listing->previous;
    int level = 0;
    while (previous && level < entry->depth - 1 && level < previous->depth - 1 &&
           same_part(&previous->path[level], &entry->path[level]))
        level++;
    for (; level < entry->depth; level++) {
        int width = printf("%*s", INDENT * level, "");
        width += print_part(stdout, &entry->path[level]);
        if (level < entry->depth - 1)
            puts(entry->path[level + 1].name ? "/" : "");
        else
            printf("%*s  ", width < listing->width ? listing->width - width : 0, "");
    }
    listing->previous = entry;
}

/* Returns what to put after it. */
static const char *print_start(const char *text, size_t size)
{
    size_t shown = size < LONGEST_SHOWN ? size : LONGEST_SHOWN;
    while (shown > 0 && (text[shown] & 0xc0) == 0x80)
        shown--;
    print_text(stdout, text, shown);
    return shown < size ? "..." : "";
}

/* `*type` is "object" if it takes more than this command has to read it. */
static cairn_status fetch_object(const struct listing *listing, const cairn_entry *entry,
                                 const char **type, const char **json)
{
    *type = "object";
    *json = NULL;
    const cairn_status status = cairn_get_object(listing->checkpoint, entry->key, type, json);
    return status == CAIRN_ERR_UNSUPPORTED || status == CAIRN_ERR_LIMIT ? CAIRN_OK : status;
}

static cairn_status print_object(const struct listing *listing, const cairn_entry *entry)
{
    const char *type;
    const char *json;
    cairn_status status = fetch_object(listing, entry, &type, &json);
    printf("%s  ", print_start(type, strlen(type)));
    puts(json ? print_start(json, strlen(json)) : size_text(entry->bytes).text);
    return status;
}

static cairn_status print_value(const struct listing *listing, const cairn_entry *entry)
{
    const bool shown = entry->kind == CAIRN_KIND_SCALAR || entry->kind == CAIRN_KIND_STRING;
    char *value = NULL;
    cairn_status status = shown && entry->bytes <= 1024 ? fetch(listing, entry, &value) : CAIRN_OK;
    printf("%s  ", entry->kind == CAIRN_KIND_STRING  ? "string"
                   : entry->kind == CAIRN_KIND_BYTES ? "bytes"
                                                     : cairn_dtype_name(entry->dtype));
    if (!value) {
        print_size(entry->bytes);
    } else if (entry->kind == CAIRN_KIND_SCALAR) {
        print_element(entry->dtype, value);
    } else {
        putchar('"');
        printf("\"%s", print_start(value, (size_t)entry->bytes));
    }
    putchar('\n');
    free(value);
    return status;
}

static cairn_status print_entry(const cairn_entry *entry, void *user)
{
    struct listing *listing = user;
    print_branches(listing, entry);
    if (entry->kind != CAIRN_KIND_TENSOR)
        return (entry->kind == CAIRN_KIND_OBJECT ? print_object : print_value)(listing, entry);
    fputs(cairn_dtype_name(entry->dtype), stdout);
    print_numbers(entry->ndim, entry->shape);
    fputs("  ", stdout);
    print_size(entry->bytes);
    printf(" in %" PRId64 " chunk%s%s%s\n", entry->chunk_count, entry->chunk_count == 1 ? "" : "s",
           entry->flags & CAIRN_SPARSE ? ", sparse" : "",
           entry->flags & CAIRN_OVERLAP ? ", overlapping" : "");
    return listing->chunks ? print_chunks(listing, entry, false) : CAIRN_OK;
}

static cairn_status print_tree(struct listing *listing, const char *path)
{
    const cairn_summary *summary = cairn_describe(listing->checkpoint);
    print_text(stdout, path, strlen(path));
    printf(": %s checkpoint", summary->format);
    if (summary->ranks > 0)
        printf(" from %d rank%s", summary->ranks, summary->ranks == 1 ? "" : "s");
    fputs(", ", stdout);
    print_size(summary->bytes);
    fputs(" stored as ", stdout);
    print_size(summary->stored_bytes);
    printf("%s%s\n", *summary->extensions ? " by " : "", summary->extensions);
    cairn_status status = cairn_traverse(listing->checkpoint, NULL, measure_entry, listing);
    return status ? status : cairn_traverse(listing->checkpoint, NULL, print_entry, listing);
}

/* JSON */

static void print_json_value(const cairn_entry *entry, const char *value)
{
    const size_t size = (size_t)entry->bytes;
    double numbers[2];
    if (entry->kind == CAIRN_KIND_STRING && is_utf8(value, size)) {
        print_json_string(value, size);
    } else if (entry->kind != CAIRN_KIND_SCALAR) {
        fputs("{\"bytes\": \"", stdout);
        for (size_t i = 0; i < size; i++)
            printf("%02x", (unsigned char)value[i]);
        fputs("\"}", stdout);
    } else if (entry->dtype < CAIRN_F16) {
        print_element(entry->dtype, value);
    } else {
        cairn_dtype_decode(entry->dtype, value, numbers);
        fputs(isfinite(numbers[0]) ? "" : "{\"float\": \"", stdout);
        print_float(numbers[0], CAIRN_F64);
        fputs(isfinite(numbers[0]) ? "" : "\"}", stdout);
    }
}

static void print_json_names(const cairn_entry *entry)
{
    fputs("{\"key\": ", stdout);
    print_json_string(entry->key, strlen(entry->key));
    fputs(", \"fqn\": ", stdout);
    print_json_string(entry->fqn, strlen(entry->fqn));
    for (int i = 0; i < entry->depth; i++) {
        fputs(i ? ", " : ", \"path\": [", stdout);
        if (entry->path[i].name)
            print_json_string(entry->path[i].name, strlen(entry->path[i].name));
        else
            printf("%" PRId64, entry->path[i].index);
    }
    putchar(']');
}

static cairn_status print_json_entry(const cairn_entry *entry, void *user)
{
    struct listing *listing = user;
    const double zero[2] = {0};
    double numbers[2];
    char *value = NULL;
    /* JSON has no pairs of numbers, so a complex scalar is listed as a tensor with no axes. */
    const bool is_tensor =
        entry->kind == CAIRN_KIND_TENSOR || cairn_dtype_decode(entry->dtype, zero, numbers) == 2;
    const char *type = entry->kind == CAIRN_KIND_SCALAR   ? cairn_dtype_name(entry->dtype)
                       : entry->kind == CAIRN_KIND_STRING ? "str"
                                                          : "bytes";
    const char *json = NULL;
    cairn_status status = is_tensor ? CAIRN_OK
                          : entry->kind == CAIRN_KIND_OBJECT
                              ? fetch_object(listing, entry, &type, &json)
                              : fetch(listing, entry, &value);
    if (status)
        return status;
    fputs(listing->previous ? ",\n  " : "\n  ", stdout);
    listing->previous = entry;
    print_json_names(entry);
    if (is_tensor) {
        printf(", \"kind\": \"tensor\", \"dtype\": \"%s\", \"shape\": ",
               cairn_dtype_name(entry->dtype));
        print_numbers(entry->ndim, entry->shape);
        printf("%s%s", entry->flags & CAIRN_SPARSE ? ", \"sparse\": true" : "",
               entry->flags & CAIRN_OVERLAP ? ", \"overlap\": true" : "");
    } else if (value) {
        fputs(", \"kind\": \"value\", \"value\": ", stdout);
        print_json_value(entry, value);
    } else if (json) {
        printf(", \"kind\": \"value\", \"value\": %s", json);
    } else {
        fputs(", \"kind\": \"opaque\", \"type\": ", stdout);
        print_json_string(type, strlen(type));
    }
    if (is_tensor && listing->chunks) {
        fputs(", \"chunks\": [", stdout);
        status = print_chunks(listing, entry, true);
        putchar(']');
    }
    putchar('}');
    free(value);
    return status;
}

static cairn_status print_json(struct listing *listing)
{
    printf("{\"format\": \"%s\", \"entries\": [", cairn_describe(listing->checkpoint)->format);
    cairn_status status = cairn_traverse(listing->checkpoint, NULL, print_json_entry, listing);
    puts(status ? "" : "\n]}");
    return status;
}

static int run_ls(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    struct listing listing = {checkpoint, invocation->flags & FLAG_CHUNKS, 0, NULL};
    const cairn_program *program = NULL;
    cairn_status status = invocation->flags & FLAG_GRAPH  ? cairn_get_program(checkpoint, &program)
                          : invocation->flags & FLAG_JSON ? print_json(&listing)
                                                          : print_tree(&listing, invocation->path);
    if (program)
        graph_print(program);
    if (status)
        return complain(EXIT_FAILED, "%s",
                        status == CAIRN_ERR_MEMORY ? "out of memory" : cairn_last_error());
    return EXIT_DONE;
}

const struct command ls_command = {
    .name = "ls",
    .synopsis = "[--json] [--chunks] [--graph] PATH",
    .help = "Lists a checkpoint's keys as a tree, with their types, shapes, sizes and values.\n"
            "For a series, lists its steps, with their sizes, dates and conditions.\n\n"
            "  --json    the same as JSON, for programs\n"
            "  --chunks  also each tensor's chunks, and the rank that held each\n"
            "  --graph   the program of an archive of torch.export\n",
    .flags = FLAG_JSON | FLAG_CHUNKS | FLAG_GRAPH,
    .operands = {"PATH"},
    .run = run_ls,
    .run_series = ls_series,
};
