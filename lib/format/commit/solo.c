#include "format/commit/solo.h"

#include <stdlib.h>

static struct solo *solo_of(struct format_writer *writer)
{
    return (struct solo *)writer;
}

struct format_writer *solo_begin(const struct format_save *save, size_t size)
{
    struct solo *solo = calloc(1, size);
    if (solo)
        *solo = (struct solo){save, .draft = draft_for(save, false),
                              .outlet = {.write = save->write, save->sink, save->options->sync}};
    return (struct format_writer *)solo;
}

cairn_status solo_open(struct solo *solo)
{
    return solo->save->write ? CAIRN_OK : draft_prepare(&solo->draft, &solo->outlet.file);
}

cairn_status solo_place(struct format_writer *writer, const struct state_item *item,
                        const struct view *view)
{
    struct solo *solo = solo_of(writer);
    return ordered_add(&solo->placed, item, view, solo->save->options, &solo->arena);
}

cairn_status solo_create(struct format_writer *writer)
{
    (void)writer; /* solo_open has */
    return CAIRN_OK;
}

cairn_status solo_seal(struct format_writer *writer, struct buffer *receipt)
{
    (void)receipt;
    return outlet_finish(&solo_of(writer)->outlet);
}

cairn_status solo_commit(struct format_writer *writer, const struct buffer *receipts)
{
    (void)receipts;
    return solo_of(writer)->save->write ? CAIRN_OK : draft_commit(&solo_of(writer)->draft);
}

void solo_abandon(struct format_writer *writer)
{
    file_close(&solo_of(writer)->outlet.file);
    draft_abandon(&solo_of(writer)->draft);
}

void solo_end(struct format_writer *writer)
{
    struct solo *solo = solo_of(writer);
    outlet_free(&solo->outlet);
    buffer_free(&solo->placed);
    arena_free(&solo->arena);
    free(solo);
}
