/* What the formats share that rank 0 writes alone, as one file or one stream. Such a writer starts
 * with a struct solo, and these are its methods but for `prepare`, `write` and the rest of `end`.
 */
#ifndef CAIRN_FORMAT_COMMIT_SOLO_H
#define CAIRN_FORMAT_COMMIT_SOLO_H

#include "format/commit/draft.h"
#include "pipeline/ordered.h"
#include "pipeline/outlet.h"

struct solo {
    const struct format_save *save;
    struct arena arena;
    struct buffer placed; /* of struct write_item: one for each key that is not empty */
    struct draft draft;
    struct outlet outlet;
};

/* `size` is that of the format's own writer, which starts zeroed. */
struct format_writer *solo_begin(const struct format_save *save, size_t size);
/* Makes the draft, unless the save goes to a function. */
cairn_status solo_open(struct solo *solo);
cairn_status solo_place(struct format_writer *writer, const struct state_item *item,
                        const struct view *view);
cairn_status solo_create(struct format_writer *writer);
cairn_status solo_seal(struct format_writer *writer, struct buffer *receipt);
cairn_status solo_commit(struct format_writer *writer, const struct buffer *receipts);
void solo_abandon(struct format_writer *writer);
void solo_end(struct format_writer *writer);

#endif
