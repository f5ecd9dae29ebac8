/* The directory of a series, which rank 0 alone deals with.
 *
 * Step 120 is the checkpoint "step-120". A step that a resume has gone back past is renamed
 * "step-120.aside", or "step-120.aside-2" and so on, and is then left alone for good. Steps are
 * ordered by their numbers, never by the times of their files. */
#ifndef CAIRN_FORMAT_STEPS_H
#define CAIRN_FORMAT_STEPS_H

#include "format/format.h"
#include "os/directory.h"

#define STEP_MAX 999999999999999999

struct step {
    int64_t number;
    int64_t aside; /* 0, or which of the steps of this number to be set aside it was */
};

/* Valid until the end of the statement that asks for it. */
struct path step_path(const char *directory, struct step step);

/* Gives, as struct step and oldest first, what is named as a step is. A missing directory has none.
 */
cairn_status steps_list(file_system *files, const char *directory, struct buffer *steps);
/* As format_examine, and CAIRN_ERR_NOT_FOUND for what is gone or is not cairn's. */
cairn_status steps_examine(file_system *files, const char *directory, struct step step,
                           bool closely, struct format_findings *findings);

/* One save of a series. */
struct steps_save {
    struct path directory;
    int64_t step;
    int64_t resumed; /* the steps after this one are to be set aside; STEP_MAX for none */
    bool first;      /* of this run, so that crashed saves may have left something */
};

/* Before the save. CAIRN_ERR_EXISTS if a later step would stand; then nothing has been changed. */
cairn_status steps_make_way(file_system *files, const struct steps_save *save,
                            const struct options *options);
/* After its commit. Whatever fails here leaves more steps than were asked for, and nothing worse.
 */
void steps_prune(file_system *files, const struct steps_save *save, const struct options *options);

static inline size_t steps_count(const struct buffer *steps)
{
    return steps->size / sizeof(struct step);
}

static inline struct step steps_at(const struct buffer *steps, size_t index)
{
    return ((const struct step *)steps->data)[index];
}

#endif
