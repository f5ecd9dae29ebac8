/* What can be done with a range of a source, of any size. */
#include "pipeline/source.h"

#include "codec/deflate.h"

cairn_status range_visit(struct range range, cairn_write_fn *visit, void *user)
{
    cairn_status status = CAIRN_OK;
    for (int64_t done = 0, size; !status && done < range.size; done += size) {
        const char *bytes;
        size = smaller(SOURCE_MAX_VIEW / 2, range.size - done);
        status = source_view(range.source, range.start + done, (size_t)size, &bytes);
        if (!status)
            status = visit(user, bytes, (size_t)size);
    }
    return status;
}

static cairn_status append(void *buffer, const void *data, size_t size)
{
    buffer_put(buffer, data, size);
    return buffer_status(buffer);
}

cairn_status range_read(struct range range, struct buffer *out)
{
    return buffer_room(out, 0) ? range_visit(range, append, out) : error_memory();
}

static cairn_status extend_crc(void *crc, const void *data, size_t size)
{
    *(uint32_t *)crc = crc_extend(*(uint32_t *)crc, data, size);
    return CAIRN_OK;
}

cairn_status range_crc(struct range range, uint32_t *crc)
{
    *crc = 0;
    return range_visit(range, extend_crc, crc);
}

cairn_status range_check(struct range range, uint32_t crc)
{
    struct sources *sources = range.source->sources;
    const uint64_t hash = hash_bytes(&range, sizeof range, 0);
    for (struct hash_probe at = hash_probe(&sources->checked_index, hash); hash_next(&at);)
        if (!memcmp((struct range *)sources->checked.data + at.position, &range, sizeof range))
            return CAIRN_OK;
    uint32_t found;
    cairn_status status = range_crc(range, &found);
    if (status || (crc && found != crc))
        return status ? status : range_fails_crc(range);
    const size_t position = sources->checked.size / sizeof range;
    status = append(&sources->checked, &range, sizeof range);
    return status ? status : hash_add(&sources->checked_index, hash, position);
}

struct spool {
    struct file file;
    int64_t offset;
};

static cairn_status write_spool(void *user, const void *data, size_t size)
{
    struct spool *spool = user;
    spool->offset += (int64_t)size;
    return file_write(&spool->file, data, size, spool->offset - (int64_t)size);
}

cairn_status source_spool(struct source *source, const char *path)
{
    struct sources *sources = source->sources;
    struct file *kept = &sources->open[source->file.number % SOURCE_OPEN_FILES];
    struct spool spool = {.offset = sources->windows[SOURCE_STREAM].start};
    cairn_status status = file_open(&spool.file, sources->files, path, OPEN_CREATE);
    if (status)
        return status == CAIRN_ERR_NOT_FOUND ? CAIRN_ERR_IO : status;
    status = file_open_expected(kept, sources->files, path);
    (void)sources->files->unlink(sources->files, path);
    kept->path = source->file.path;
    kept->size = source->size;
    if (!status)
        status = range_visit((struct range){source, spool.offset, source->size - spool.offset},
                             write_spool, &spool);
    if (!status)
        status = file_finish(&spool.file, false);
    file_close(&spool.file);
    source->kind = status ? SOURCE_STREAM : SOURCE_FILE;
    return status;
}
