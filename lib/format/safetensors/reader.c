#include "format/safetensors/safetensors.h"

#include "base/quantity.h"
#include "base/spell.h"
#include "format/json.h"
#include "format/torch/torch.h"

struct parser {
    struct catalog *catalog;
    struct range data; /* what follows the header */
    int64_t used;
    json_t *keys;   /* cairn's own, or NULL */
    json_t *shards; /* DCP's, or NULL */
    struct buffer key;
};

static cairn_status damaged(const struct parser *parser, const char *name, const char *problem)
{
    return error_set(CAIRN_ERR_CORRUPT, "%s is damaged: \"%s\" %s", parser->data.source->file.path,
                     name, problem);
}

/* Returns how many there are, or -1. */
static int get_counts(const json_t *array, int64_t numbers[MAX_NDIM])
{
    if (!json_is_array(array) || json_array_size(array) > MAX_NDIM)
        return -1;
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_integer(json_array_get(array, i)) ||
            (numbers[i] = json_integer_value(json_array_get(array, i))) < 0)
            return -1;
    return (int)json_array_size(array);
}

static cairn_dtype dtype_named(const char *name)
{
    for (cairn_dtype dtype = CAIRN_BOOL; dtype <= CAIRN_F4_E2M1FN_X2; dtype++)
        if (safetensors_dtype_name(dtype) && !strcmp(name, safetensors_dtype_name(dtype)))
            return dtype;
    return !strcmp(name, "F8_E4M3FNUZ")   ? CAIRN_F8_E4M3FNUZ
           : !strcmp(name, "F8_E5M2FNUZ") ? CAIRN_F8_E5M2FNUZ
                                          : 0;
}

/* Other programs may change a tensor and keep its note, so one that does not fit is passed over. */
static struct span choose_key(struct parser *parser, const char *name, struct catalog_entry *model)
{
    const json_t *note = json_object_get(parser->keys, name);
    const char *text = json_text(json_array_get(note, 0));
    const json_int_t kind = json_integer_value(json_array_get(note, 1));
    struct key_space space;
    struct key key;
    if (kind == CAIRN_KIND_SCALAR ? model->ndim == 0
                                  : kind > CAIRN_KIND_SCALAR && kind <= CAIRN_KIND_OBJECT &&
                                        model->ndim == 1 && model->dtype == CAIRN_U8)
        model->kind = (cairn_kind)kind;
    if (text && !key_parse(span_of(text), &space, &key) && !strcmp(key.fqn, name))
        return span_of(text);
    buffer_clear(&parser->key);
    key_put_name(&parser->key, span_of(name));
    return spelled(&parser->key);
}

/* The shape of a sharded tensor is stored nowhere, and is as far as its shards reach. */
static cairn_status add_chunk(struct parser *parser, const char *name, struct catalog_entry model,
                              struct range record)
{
    const json_t *shard = json_object_get(parser->shards, name);
    int64_t box[BOX_MAX_LENGTH] = {0};
    struct catalog_entry *entry;
    bool is_new;
    if (shard && get_counts(json_object_get(shard, "saved_offsets"), box) != model.ndim)
        return damaged(parser, name, "has offsets that do not fit it");
    memcpy(box + model.ndim, model.shape, (size_t)model.ndim * sizeof *box);
    const struct span key = choose_key(parser, name, &model);
    cairn_status status = parser->key.failed
                              ? error_memory()
                              : catalog_add(parser->catalog, key, model, &entry, &is_new);
    if (status)
        return status;
    if (!is_new && (!shard || entry->dtype != model.dtype || entry->ndim != model.ndim))
        return error_set(
            CAIRN_ERR_CORRUPT,
            "\"%s\" is in %s and in another file beside it; name one file, or the index", name,
            record.source->file.path);
    for (int axis = 0; axis < model.ndim; axis++) {
        int64_t end;
        if (!checked_add(box[axis], model.shape[axis], &end))
            return damaged(parser, name, "has offsets that do not fit it");
        entry->shape[axis] = larger(entry->shape[axis], model.shape[axis] > 0 ? end : 0);
    }
    const struct placement placement =
        placement_packed(record, model.ndim, model.shape, model.dtype);
    return catalog_add_chunk(parser->catalog, entry, box, &placement);
}

static cairn_status add_tensor(struct parser *parser, const char *name, const json_t *tensor,
                               bool is_wanted)
{
    const char *dtype = json_text(json_object_get(tensor, "dtype"));
    int64_t sizes[MAX_NDIM];
    int64_t ends[MAX_NDIM] = {0};
    int64_t bytes;
    const struct catalog_entry model = {.kind = CAIRN_KIND_TENSOR,
                                        dtype ? dtype_named(dtype) : 0,
                                        .ndim = get_counts(json_object_get(tensor, "shape"), sizes),
                                        sizes};
    if (!dtype || model.ndim < 0 || get_counts(json_object_get(tensor, "data_offsets"), ends) != 2)
        return damaged(parser, name, "lacks a dtype, a shape of up to 32 axes, or its two offsets");
    const bool is_paired = model.dtype == CAIRN_F4_E2M1FN_X2;
    if (!model.dtype || (is_paired && (model.ndim == 0 || sizes[model.ndim - 1] % 2)))
        return error_set(
            CAIRN_ERR_UNSUPPORTED, "%s has \"%s\" in the dtype %s, which cairn lacks%s",
            parser->data.source->file.path, name, dtype, is_paired ? " but in pairs" : "");
    if (is_paired)
        sizes[model.ndim - 1] /= 2;
    if (!shape_bytes(model.ndim, sizes, cairn_dtype_size(model.dtype), &bytes) ||
        ends[1] - ends[0] != bytes)
        return damaged(parser, name, "has offsets that do not fit its shape");
    if (!range_holds(parser->data, ends[0], bytes))
        return error_set(CAIRN_ERR_CORRUPT, "%s is cut short: it ends before \"%s\" does",
                         parser->data.source->file.path, name);
    if (bytes > parser->data.size - parser->used)
        return damaged(parser, name, "shares its bytes with another tensor");
    parser->used += bytes;
    return is_wanted ? add_chunk(parser, name, model, range_part(parser->data, ends[0], bytes))
                     : CAIRN_OK;
}

static cairn_status read_json(struct range range, json_t **root)
{
    struct buffer text = {0};
    cairn_status status = range_read(range, &text);
    if (!status)
        status = catalog_blame(range.source->file.path, json_parse(spelled(&text), root));
    buffer_free(&text);
    return status;
}

static cairn_status read_note(const struct range file, const json_t *header, const char *name,
                              json_t **note)
{
    const char *text = json_text(json_object_get(json_object_get(header, "__metadata__"), name));
    return text ? catalog_blame(file.source->file.path, json_parse(span_of(text), note)) : CAIRN_OK;
}

static cairn_status read_header(struct range file, json_t **header, struct range *data)
{
    const char *bytes;
    uint64_t size;
    cairn_status status = source_view(file.source, 0, sizeof size, &bytes);
    if (status)
        return status;
    memcpy(&size, bytes, sizeof size);
    if (size > SAFETENSORS_MAX_HEADER || !range_holds(file, 8, (int64_t)size))
        return error_set(CAIRN_ERR_CORRUPT,
                         "%s is damaged or cut short: it cannot have a header of %llu bytes",
                         file.source->file.path, (unsigned long long)size);
    *data = range_part(file, 8 + (int64_t)size, file.size - 8 - (int64_t)size);
    return read_json(range_part(file, 8, (int64_t)size), header);
}

/* With an index's `map`, only the tensors that it gives to the file of this name. */
static cairn_status add_file(struct catalog *catalog, struct range file, const json_t *map,
                             const char *file_name)
{
    struct parser parser = {catalog};
    json_t *header = NULL;
    cairn_status status = read_header(file, &header, &parser.data);
    if (!status && !(status = read_note(file, header, "cairn", &parser.keys)))
        status = read_note(file, header, "DCP_SHARDING_INFO", &parser.shards);
    for (void *at = json_object_iter(header); !status && at;
         at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        const char *home = json_text(json_object_get(map, name));
        if (strcmp(name, "__metadata__") != 0)
            status = add_tensor(&parser, name, json_object_iter_value(at),
                                !map || (home && !strcmp(home, file_name)));
    }
    if (!status && (!json_is_object(header) || parser.used != parser.data.size))
        status =
            error_set(CAIRN_ERR_CORRUPT, "%s is damaged: it has bytes that belong to no tensor",
                      file.source->file.path);
    json_decref(header);
    json_decref(parser.keys);
    json_decref(parser.shards);
    buffer_free(&parser.key);
    return status;
}

static cairn_status add_named_file(struct catalog *catalog, const json_t *map, const char *name)
{
    const size_t known = sources_count(&catalog->sources);
    struct range file;
    cairn_status status = catalog_whole_file(catalog, span_of(name), INT64_MAX, &file);
    return status || sources_count(&catalog->sources) == known ? status
                                                               : add_file(catalog, file, map, name);
}

static cairn_status add_indexed(struct catalog *catalog, const char *index_name)
{
    json_t *index = NULL;
    struct range file;
    cairn_status status =
        catalog_whole_file(catalog, span_of(index_name), SAFETENSORS_MAX_HEADER, &file);
    if (!status)
        status = read_json(file, &index);
    catalog->summary.files--; /* it holds no data */
    json_t *map = json_object_get(index, "weight_map");
    for (void *at = json_object_iter(map); !status && at; at = json_object_iter_next(map, at)) {
        const char *name = json_text(json_object_iter_value(at));
        status = add_named_file(catalog, map, name ? name : "");
    }
    if (!status && (!json_is_object(map) || catalog->entry_index.count != json_object_size(map)))
        status = error_set(
            CAIRN_ERR_CORRUPT,
            "%s is damaged: its weight_map is missing, or has tensors that the files lack",
            catalog->main.text);
    json_decref(index);
    return status;
}

static bool ends_with(const char *name, const char *ending)
{
    struct span span = span_of(name);
    return span_strip_end(&span, ending);
}

/* Reads "model-00003-of-00012.safetensors" as the stem "model" and the total 12. DCP's names look
 * alike, but each of its ranks writes only some of the numbers. */
static bool parse_numbered(const char *name, struct span *stem, int64_t *total)
{
    const size_t digits = strlen("00012");
    *stem = span_of(name);
    if (!span_strip_end(stem, ".safetensors") || stem->size < strlen("-00003-of-00012") ||
        !strncmp(name, "shard-", strlen("shard-")))
        return false;
    stem->size -= digits;
    if (!quantity_integer((struct span){name + stem->size, digits}, total) ||
        !span_strip_end(stem, "-of-"))
        return false;
    stem->size -= digits + 1;
    return true;
}

/* Without an index, only their names tell that shards are missing. They are sorted. */
static cairn_status check_numbering(const char *path, const char *const *shards, size_t count)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        struct span stem;
        struct span next_stem;
        int64_t total;
        int64_t next_total;
        if (!parse_numbered(shards[first], &stem, &total))
            continue;
        while (end < count && parse_numbered(shards[end], &next_stem, &next_total) &&
               span_equal(stem, next_stem) && total == next_total)
            end++;
        if ((int64_t)(end - first) < total)
            return error_set(CAIRN_ERR_CORRUPT,
                             "%s has only %zu of the %lld shards that %s is one of, and no index",
                             path, end - first, (long long)total, shards[first]);
    }
    return CAIRN_OK;
}

static cairn_status add_directory(struct catalog *catalog, file_system *files, const char *path,
                                  const struct buffer *names)
{
    struct buffer shards = {0};
    const char *index = NULL;
    for (const char *name = NULL; (name = names_next(names, name)) != NULL;) {
        if (name[0] == '.' || !ends_with(name, ".safetensors.index.json"))
            continue;
        if (index)
            return error_set(CAIRN_ERR_ARGUMENT, "%s has both %s and %s; name one of them", path,
                             index, name);
        index = name;
    }
    for (const char *name = NULL; !index && (name = names_next(names, name)) != NULL;)
        buffer_put(&shards, &name,
                   name[0] != '.' && ends_with(name, ".safetensors") ? sizeof name : 0);
    names_sort(&shards);
    const char *const *shard = shards.data;
    cairn_status status = shards.failed ? error_memory()
                          : index || shards.size
                              ? catalog_begin(catalog, files, path, index ? index : shard[0])
                              : CAIRN_ERR_NOT_FOUND;
    if (!status && index)
        status = add_indexed(catalog, index);
    if (!status)
        status = check_numbering(path, shard, shards.size / sizeof *shard);
    for (size_t i = 0; !status && i < shards.size / sizeof *shard; i++)
        status = add_named_file(catalog, NULL, shard[i]);
    buffer_free(&shards);
    return status;
}

/* The format has no magic. Its name settles what a file is that is too damaged to tell. */
static cairn_status add_path(struct catalog *catalog, file_system *files, const char *path)
{
    struct file_start start;
    struct range file;
    cairn_status status = torch_read_start(files, path, &start);
    const bool has_header =
        start.size > 8 && start.bytes[8] == '{' && !memcmp(start.bytes + 4, "\0\0\0", 4);
    const bool is_other =
        file_starts_with(&start, "PK\3\4", 4) || file_is_pickle_of(&start, "torch");
    if (status || start.size == 0 || (is_other && !has_header))
        return status ? status : CAIRN_ERR_NOT_FOUND;
    if (has_header || (ends_with(path, ".safetensors") && memchr(start.bytes, 0, start.size))) {
        status = catalog_begin_file(catalog, files, path, &file);
        return status ? status : add_file(catalog, file, NULL, NULL);
    }
    if (!ends_with(path, ".index.json") && !memmem(start.bytes, start.size, "\"weight_map\"", 12))
        return CAIRN_ERR_NOT_FOUND;
    const char *slash = strrchr(path, '/');
    catalog->root_is_parent = true;
    status = catalog_begin(catalog, files, path_parent(path).text, slash ? slash + 1 : path);
    return status ? status : add_indexed(catalog, slash ? slash + 1 : path);
}

static cairn_status safetensors_describe(file_system *files, const char *path,
                                         struct buffer *description)
{
    struct catalog catalog = {.summary.version = 1};
    struct buffer names = {0};
    cairn_status status = directory_list(files, path, &names);
    if (!status)
        status = add_directory(&catalog, files, path, &names);
    else if (status == CAIRN_ERR_NOT_FOUND)
        status = add_path(&catalog, files, path);
    buffer_free(&names);
    return catalog_end(&catalog, status, description);
}

static cairn_status safetensors_open(file_system *files, const char *path,
                                     const struct buffer *description,
                                     struct format_reader **reader)
{
    return catalog_open("safetensors", NULL, files, path, description, reader);
}

const struct reader_methods safetensors_reader_methods = {
    NULL, safetensors_describe, safetensors_open, catalog_locate,
    NULL, catalog_replaced,     catalog_close,
};
