/* Prints a slice piece by piece, in row-major order, so that memory stays small whatever its size.
 */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIECE_BYTES ((int64_t)32 << 20)

struct output {
    const cairn_entry *entry;
    unsigned flags;
    int64_t row; /* cells on a line of text */
    int64_t printed;
};

/* NumPy's name for the dtype, or for the one that it is widened to, exactly, if NumPy lacks it. */
static const char *numpy_type(cairn_dtype dtype, bool *widened)
{
    static const char *const types[CAIRN_C128 + 1] = {
        [CAIRN_BOOL] = "|b1", [CAIRN_I8] = "|i1",    [CAIRN_I16] = "<i2", [CAIRN_I32] = "<i4",
        [CAIRN_I64] = "<i8",  [CAIRN_U8] = "|u1",    [CAIRN_U16] = "<u2", [CAIRN_U32] = "<u4",
        [CAIRN_U64] = "<u8",  [CAIRN_F16] = "<f2",   [CAIRN_F32] = "<f4", [CAIRN_F64] = "<f8",
        [CAIRN_C64] = "<c8",  [CAIRN_C128] = "<c16",
    };
    *widened = dtype > CAIRN_C128 || !types[dtype];
    return !*widened ? types[dtype] : dtype == CAIRN_C32 ? "<c8" : "<f4";
}

static void print_npy_header(const cairn_entry *entry, const struct slice *slice)
{
    enum { PREAMBLE = 10, ALIGNMENT = 64 };
    char text[128 + 24 * MAX_AXES];
    bool widened;
    int size = snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                        numpy_type(entry->dtype, &widened));
    for (int axis = 0; axis < entry->ndim; axis++)
        if (!slice->dropped[axis])
            size += snprintf(text + size, sizeof text - (size_t)size, "%" PRId64 ", ",
                             slice->sizes[axis]);
    snprintf(text + size, sizeof text - (size_t)size, "%s), }",
             entry->dtype == CAIRN_F4_E2M1FN_X2 ? "2, " : "");
    size = (PREAMBLE + (int)strlen(text) + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREAMBLE;
    printf("\223NUMPY%c%c%c%c%-*s\n", 1, 0, size % 256, size / 256, size - 1, text);
}

static void print_widened(cairn_dtype dtype, const char *element)
{
    double numbers[2];
    const int count = cairn_dtype_decode(dtype, element, numbers);
    for (int i = 0; i < count; i++)
        fwrite(&(float){(float)numbers[i]}, sizeof(float), 1, stdout);
}

static void print_piece(struct output *output, const char *data, int64_t cells)
{
    const cairn_entry *entry = output->entry;
    const size_t element_size = cairn_dtype_size(entry->dtype);
    const bool binary = output->flags & (FLAG_RAW | FLAG_NPY);
    bool widened = false;
    if (output->flags & FLAG_NPY)
        numpy_type(entry->dtype, &widened);
    if (!binary && entry->kind == CAIRN_KIND_STRING && isatty(STDOUT_FILENO)) {
        print_text(stdout, data, (size_t)cells);
    } else if (binary ? !widened : entry->kind == CAIRN_KIND_STRING) {
        fwrite(data, element_size, (size_t)cells, stdout);
    } else {
        for (const char *end = data + (size_t)cells * element_size; data < end;
             data += element_size) {
            if (widened) {
                print_widened(entry->dtype, data);
            } else if (entry->kind == CAIRN_KIND_BYTES) {
                printf("%02x", (unsigned char)*data);
            } else {
                print_element(entry->dtype, data);
                putchar(++output->printed % output->row ? ' ' : '\n');
            }
        }
    }
}

static int print_slice(cairn_checkpoint *checkpoint, const struct slice *slice,
                       struct output *output)
{
    struct pieces pieces = pieces_first(output->entry, slice, PIECE_BYTES);
    char *data = malloc((size_t)pieces.cells * cairn_dtype_size(output->entry->dtype) + 1);
    cairn_status status = CAIRN_OK;
    if (!data)
        return complain(EXIT_FAILED, "out of memory");
    for (; !status && pieces.cells > 0 && !ferror(stdout); pieces_next(&pieces))
        if (!(status = slice_read(checkpoint, output->entry, &pieces.piece, data)))
            print_piece(output, data, pieces.cells);
    free(data);
    return status ? complain(EXIT_FAILED, "%s", cairn_last_error()) : EXIT_DONE;
}

static int print_object(cairn_checkpoint *checkpoint, const cairn_entry *entry)
{
    const char *type;
    const char *json;
    if (cairn_get_object(checkpoint, entry->key, &type, &json))
        return complain(EXIT_FAILED, "%s", cairn_last_error());
    if (!json)
        return complain(
            EXIT_FAILED,
            "\"%s\" is a Python %s that is not plain data; --raw gives it as a file for torch.load",
            entry->key, type);
    puts(json);
    return EXIT_DONE;
}

/* Its shape may be far too large to print, and has no values but these. */
static int print_sparse(cairn_checkpoint *checkpoint, struct output *output)
{
    const cairn_entry *entry = output->entry;
    int outcome = EXIT_DONE;
    for (int64_t i = 0; !outcome && !ferror(stdout) && i < entry->chunk_count; i++) {
        struct slice chunk = {0};
        if (cairn_chunk_at(checkpoint, entry, i, chunk.offsets, chunk.sizes, NULL))
            return complain(EXIT_FAILED, "%s", cairn_last_error());
        if (pieces_first(entry, &chunk, PIECE_BYTES).cells == 0)
            continue;
        for (int axis = 0; axis < entry->ndim; axis++)
            printf("%s%" PRId64 ":%" PRId64, axis ? "," : "[", chunk.offsets[axis],
                   chunk.offsets[axis] + chunk.sizes[axis]);
        puts("]");
        output->row = chunk.sizes[entry->ndim - 1];
        output->printed = 0;
        outcome = print_slice(checkpoint, &chunk, output);
    }
    return outcome;
}

static int run_cat(const struct invocation *invocation, cairn_checkpoint *checkpoint)
{
    const cairn_entry *entry = cairn_find(checkpoint, invocation->second);
    struct output output = {entry, invocation->flags, 1, 0};
    struct slice slice;
    if (!entry)
        return complain(EXIT_FAILED, "%s", cairn_last_error());
    int outcome = slice_parse(invocation->slice, entry, &slice);
    if (outcome)
        return outcome;
    const bool binary = invocation->flags & (FLAG_RAW | FLAG_NPY);
    if (binary && isatty(STDOUT_FILENO))
        return complain(EXIT_USAGE, "this output is binary; send it to a file or a pipe");
    if (entry->kind == CAIRN_KIND_OBJECT && !binary)
        return print_object(checkpoint, entry);
    if (entry->flags & CAIRN_SPARSE && !binary && !invocation->slice)
        return print_sparse(checkpoint, &output);
    for (int axis = 0; axis < entry->ndim; axis++)
        output.row = slice.dropped[axis] ? output.row : slice.sizes[axis];
    if (invocation->flags & FLAG_NPY)
        print_npy_header(entry, &slice);
    outcome = print_slice(checkpoint, &slice, &output);
    if (!outcome && !binary &&
        (entry->kind == CAIRN_KIND_STRING || entry->kind == CAIRN_KIND_BYTES))
        putchar('\n');
    return outcome;
}

const struct command cat_command = {
    .name = "cat",
    .synopsis = "[--slice 0,2:5,:] [--raw | --npy] PATH KEY",
    .help =
        "Prints a key's values, a row on each line. Only the blocks that it needs are read.\n"
        "A sparse tensor is printed chunk by chunk, and a slice of one must have been stored.\n\n"
        "  --slice S  an INDEX or a START:END for each leading axis; negative ones count back\n"
        "  --raw      the bytes, in row-major order\n"
        "  --npy      a NumPy file; floats that NumPy lacks are widened to float32\n\n"
        "Example: cairn cat --slice 32,:,: --npy run/checkpoint fields/u > plane.npy\n",
    .flags = FLAG_SLICE | FLAG_RAW | FLAG_NPY,
    .operands = {"PATH", "KEY"},
    .run = run_cat,
};
