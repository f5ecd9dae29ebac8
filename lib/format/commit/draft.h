/* Commits a checkpoint that is one file, or a directory that is written only once: it is made under
 * a hidden name beside its path, and renamed. */
#ifndef CAIRN_FORMAT_COMMIT_DRAFT_H
#define CAIRN_FORMAT_COMMIT_DRAFT_H

#include "format/format.h"

struct draft {
    const struct format_save *save;
    bool is_directory;
    struct path path;
    int made; /* directories above it */
    bool exists;
};

/* Any rank. */
struct draft draft_for(const struct format_save *save, bool is_directory);
/* Rank 0. Checks that the path may be replaced, clears the drafts of dead saves, and makes this
 * one: a directory, or else the file that it leaves open in `file`. */
cairn_status draft_prepare(struct draft *draft, struct file *file);
/* Rank 0, once all that is in it is durable. */
cairn_status draft_commit(struct draft *draft);
void draft_abandon(struct draft *draft);

#endif
