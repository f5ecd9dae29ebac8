#include "format/format.h"

#include "format/native/native.h"

static const struct format formats[] = {{&native_reader_methods, &native_writer_methods}};

const struct format *format_at(int64_t number)
{
    return &formats[number];
}

cairn_status format_recognise(file_system *files, const char *path, int64_t *number,
                              struct buffer *description)
{
    cairn_status status = CAIRN_ERR_NOT_FOUND;
    for (size_t i = 0; status == CAIRN_ERR_NOT_FOUND && i < COUNT_OF(formats); i++) {
        *number = (int64_t)i;
        status = formats[i].reader->describe(files, path, description);
    }
    return status;
}

cairn_status format_examine(file_system *files, const char *path, bool closely,
                            struct format_findings *findings)
{
    cairn_status status = CAIRN_ERR_NOT_FOUND;
    for (size_t i = 0; status == CAIRN_ERR_NOT_FOUND && i < COUNT_OF(formats); i++) {
        status = formats[i].reader->examine(files, path, closely, findings);
        findings->format = (int64_t)i;
    }
    return status;
}
