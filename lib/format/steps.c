#include "format/steps.h"

#include "base/quantity.h"
#include "base/sort.h"

#include <inttypes.h>

enum { NAME_SIZE = 64 };

static void step_name(struct step step, char name[NAME_SIZE])
{
    name[0] = '\0';
    text_append(name, NAME_SIZE, "step-%" PRId64 "%s", step.number, step.aside ? ".aside" : "");
    if (step.aside > 1)
        text_append(name, NAME_SIZE, "-%" PRId64, step.aside);
}

struct path step_path(const char *directory, struct step step)
{
    char name[NAME_SIZE];
    step_name(step, name);
    return path_join(directory, name);
}

/* Takes any letter case and leading zeros, so that such names can be pointed out. */
static bool parse_name(const char *name, struct step *step)
{
    struct span suffix = span_of(name);
    struct span number = span_cut(&suffix, '.');
    *step = (struct step){0, suffix.text != NULL};
    if (!span_alike(span_cut(&number, '-'), span_of("step")) || !number.text ||
        !quantity_integer(number, &step->number) || step->number < 0)
        return false;
    return !suffix.text ||
           (span_alike(span_cut(&suffix, '-'), span_of("aside")) &&
            (!suffix.text || (quantity_integer(suffix, &step->aside) && step->aside > 1)));
}

static bool is_checkpoint(file_system *files, const char *path)
{
    struct format_findings findings;
    return !format_examine(files, path, false, &findings) &&
           findings.condition == CAIRN_STEP_COMPLETE;
}

/* To pass over these checkpoints in silence would be to start the run afresh. */
static cairn_status add_name(file_system *files, const char *directory, const char *name,
                             struct buffer *steps)
{
    char proper[NAME_SIZE];
    struct step step;
    if (!parse_name(name, &step))
        return CAIRN_OK;
    step_name(step, proper);
    if (!strcmp(name, proper))
        buffer_put(steps, &step, sizeof step);
    else if (!step.aside && is_checkpoint(files, path_join(directory, name).text))
        return error_set(CAIRN_ERR_EXISTS,
                         "%s has a checkpoint named %s; rename it to %s if it is a step of this "
                         "series, or else move it away",
                         directory, name, proper);
    return buffer_status(steps);
}

cairn_status steps_list(file_system *files, const char *directory, struct buffer *steps)
{
    struct buffer names = {0};
    cairn_status status = directory_list(files, directory, &names);
    /* A link that leads nowhere, as to a file system that is not mounted, is no empty series. */
    if (status == CAIRN_ERR_NOT_FOUND)
        status = directory_is_unmade(files, directory) ? CAIRN_OK : CAIRN_ERR_IO;
    for (const char *name = NULL; !status && (name = names_next(&names, name)) != NULL;)
        status = add_name(files, directory, name, steps);
    if (!status && names.size > 0 && is_checkpoint(files, directory))
        status = error_set(CAIRN_ERR_EXISTS,
                           "%s is a single checkpoint, and a series is a directory of them; to go "
                           "on from it, move it to DIRECTORY/step-NUMBER",
                           directory);
    buffer_free(&names);
    if (!status)
        status = sort_records(steps->data, steps_count(steps), sizeof(struct step),
                              offsetof(struct step, aside));
    return status ? status
                  : sort_records(steps->data, steps_count(steps), sizeof(struct step),
                                 offsetof(struct step, number));
}

cairn_status steps_examine(file_system *files, const char *directory, struct step step,
                           bool closely, struct format_findings *findings)
{
    return format_examine(files, step_path(directory, step).text, closely, findings);
}

/* A step that is a link was put there by its user, and its files lie somewhere else. */
static void remove_step(file_system *files, const struct steps_save *save, struct step step,
                        enum removal removal, const struct format_findings *findings, bool sync)
{
    const struct path path = step_path(save->directory.text, step);
    struct file_facts facts;
    if (files->stat(files, path.text, &facts) == 0 && !facts.is_link)
        format_at(findings->format)->writer->remove(files, path.text, removal, sync);
}

static cairn_status set_aside(file_system *files, const char *directory, struct step step)
{
    const struct path from = step_path(directory, step);
    struct path to;
    struct file_facts facts;
    int result;
    do {
        step.aside++;
        to = step_path(directory, step);
    } while ((result = files->stat(files, to.text, &facts)) == 0);
    if (result == -ENOENT)
        result = files->rename(files, from.text, to.text);
    /* NFS reports a failure when the reply to a rename that it did perform was lost. */
    if (result == 0 || files->stat(files, from.text, &facts) == -ENOENT)
        return CAIRN_OK;
    return error_system(-result, "setting %s aside", from.text);
}

enum pass { REFUSE, CLEAR };

static cairn_status meet_step(file_system *files, const struct steps_save *save, struct step step,
                              enum pass pass, bool sync)
{
    const char *directory = save->directory.text;
    const bool abandoned = step.number > save->resumed;
    const bool in_the_way = step.number > save->step && !abandoned;
    struct format_findings findings;
    if (step.aside || !(pass == REFUSE ? in_the_way : abandoned || save->first))
        return CAIRN_OK;
    cairn_status status = steps_examine(files, directory, step, false, &findings);
    if (status)
        return status == CAIRN_ERR_NOT_FOUND || !(in_the_way || abandoned) ? CAIRN_OK : status;
    if (findings.condition == CAIRN_STEP_UNFINISHED) {
        if (pass == CLEAR && step.number != save->step)
            remove_step(files, save, step, REMOVE_UNFINISHED, &findings, sync);
        return CAIRN_OK;
    }
    if (in_the_way)
        return error_set(CAIRN_ERR_EXISTS,
                         "cannot save step %" PRId64 ", for %s has step %" PRId64
                         "; resume from it, go back with resume=STEP, or use another directory",
                         save->step, directory, step.number);
    return abandoned ? set_aside(files, directory, step) : CAIRN_OK;
}

cairn_status steps_make_way(file_system *files, const struct steps_save *save,
                            const struct options *options)
{
    struct buffer steps = {0};
    cairn_status status = steps_list(files, save->directory.text, &steps);
    for (enum pass pass = REFUSE; pass <= CLEAR; pass++)
        for (size_t i = steps_count(&steps); !status && i-- > 0;)
            status = meet_step(files, save, steps_at(&steps, i), pass, options->sync);
    /* Or a power cut could bring back a step from the abandoned course, as the newest. A run that
     * died may have renamed it without this sync. */
    if (!status && save->first && steps.size > 0 && options->sync)
        status = directory_sync(files, save->directory.text);
    buffer_free(&steps);
    return status;
}

void steps_prune(file_system *files, const struct steps_save *save, const struct options *options)
{
    struct buffer steps = {0};
    int64_t kept = 1;
    if (options->keep == KEEP_ALL || steps_list(files, save->directory.text, &steps))
        buffer_clear(&steps);
    for (size_t i = steps_count(&steps); i-- > 0;) {
        const struct step step = steps_at(&steps, i);
        const bool enough = kept >= options->keep;
        struct format_findings findings;
        if (step.aside || step.number >= save->step ||
            (enough && options->keep_every > 0 && step.number % options->keep_every == 0) ||
            steps_examine(files, save->directory.text, step, !enough, &findings))
            continue;
        if (enough)
            remove_step(files, save, step, REMOVE_ANY, &findings, options->sync);
        else
            kept += findings.condition == CAIRN_STEP_COMPLETE;
    }
    buffer_free(&steps);
}
