/* Checkpoints that go to a function or come from one. */
#include "format/stream/stream.h"
#include "os/random.h"
#include "runtime/checkpoint.h"
#include "runtime/save.h"

#include <inttypes.h>
#include <stdlib.h>

static cairn_status check_alone(const cairn_context *context)
{
    if (!format_at(FORMAT_STREAM)->reader)
        return format_not_built();
    return context->comm.all.size == 1 ? CAIRN_OK
                                       : error_set(CAIRN_ERR_ARGUMENT,
                                                   "a stream needs a context of one process, as "
                                                   "from MPI_COMM_SELF, and this has %d",
                                                   context->comm.all.size);
}

cairn_status cairn_save_stream(cairn_context *context, const cairn_state *state,
                               cairn_write_fn *write, void *sink, const char *options)
{
    cairn_status status = context ? check_alone(context) : context_missing();
    if (status)
        return status;
    struct save_job *job = save_new(context, state);
    return save_run(context, job,
                    job ? save_aim_at_stream(job, write, sink, options) : CAIRN_ERR_MEMORY,
                    "cairn_save_stream", false);
}

static cairn_status open_stream(cairn_checkpoint *checkpoint, cairn_read_fn *read, void *source)
{
    file_system *files = checkpoint->context->pipeline.files;
    checkpoint->given = checkpoint->path = (struct path){STREAM_NAME};
    checkpoint->format = format_at(FORMAT_STREAM)->reader;
    cairn_status status =
        checkpoint->format->describe_stream(files, read, source, &checkpoint->description);
    if (!status)
        status = checkpoint->format->open(files, checkpoint->path.text, &checkpoint->description,
                                          &checkpoint->reader);
    if (status)
        return status;
    checkpoint->metadata = &checkpoint->reader->metadata;
    checkpoint->reader->sources->read = read;
    checkpoint->reader->sources->user = source;
    return checkpoint_publish(checkpoint);
}

cairn_status cairn_open_stream(cairn_context *context, cairn_read_fn *read, void *source,
                               const char *options, cairn_checkpoint **checkpoint)
{
    if (checkpoint)
        *checkpoint = NULL;
    if (!context)
        return context_missing();
    cairn_status status = check_alone(context);
    if (status || !checkpoint || !read)
        return status ? status
               : read ? error_pointer("checkpoint")
                      : error_missing("function to read with");
    cairn_checkpoint *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_memory();
    opened->context = context;
    opened->options = context->options;
    status = options_parse(&opened->options, options);
    if (!status)
        status = open_stream(opened, read, source);
    if (status)
        cairn_close(opened);
    else
        *checkpoint = opened;
    return status;
}

cairn_status checkpoint_begin_stream(cairn_checkpoint *checkpoint)
{
    if (checkpoint->is_used_up)
        return error_set(CAIRN_ERR_ARGUMENT,
                         STREAM_NAME " has been read, and cannot be read again");
    checkpoint->is_used_up = checkpoint->reader->stream != NULL;
    return CAIRN_OK;
}

cairn_status checkpoint_end_stream(cairn_checkpoint *checkpoint, cairn_status status)
{
    struct source *stream = checkpoint->reader->stream;
    if (status || !stream || stream->size <= stream->encoded.start)
        return status;
    return source_view(stream, stream->size - 1, 1, &(const char *){NULL});
}

cairn_status checkpoint_spool(cairn_checkpoint *checkpoint, const char *directory)
{
    struct source *stream = checkpoint->reader->stream;
    const char *usual = getenv("TMPDIR");
    struct path path = {""};
    if (!stream || stream->kind != SOURCE_STREAM)
        return CAIRN_OK;
    text_append(path.text, PATH_SIZE, "%s/.cairn-%016" PRIx64 ".spool",
                directory         ? directory
                : usual && *usual ? usual
                                  : "/tmp",
                random_identifier());
    return source_spool(stream, path.text);
}
