/* What ls and verify do with a series. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static cairn_status keep_step(const cairn_step *step, void *user)
{
    struct step_list *list = user;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        cairn_step *grown = realloc(list->steps, list->capacity * sizeof *grown);
        if (!grown)
            return CAIRN_ERR_MEMORY;
        list->steps = grown;
    }
    cairn_step *kept = &list->steps[list->count++];
    *kept = *step;
    kept->path = strdup(step->path);
    kept->problem = strdup(step->problem);
    return kept->path && kept->problem ? CAIRN_OK : CAIRN_ERR_MEMORY;
}

/* The series is closed again at once, since CAIRN_OPTIONS may have made it catch signals. */
cairn_status step_list_read(const struct invocation *invocation, struct step_list *list)
{
    cairn_series *series;
    cairn_status status =
        cairn_series_open(invocation->context, invocation->path, "walltime=none", &series);
    if (!status)
        status = cairn_series_traverse(series, keep_step, list);
    cairn_series_close(series);
    return status;
}

void step_list_free(struct step_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->steps[i].path);
        free((char *)list->steps[i].problem);
    }
    free(list->steps);
}

const cairn_step *step_list_newest(const struct step_list *list)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->steps[i].condition == CAIRN_STEP_COMPLETE && !list->steps[i].set_aside)
            return &list->steps[i];
    return NULL;
}

static const char *condition_name(const cairn_step *step)
{
    static const char *const names[] = {"", "complete", "unfinished", "damaged", "unreadable"};
    return names[step->condition];
}

static const char *name_of(const cairn_step *step)
{
    return strrchr(step->path, '/') + 1;
}

static void print_line(const cairn_step *step, int width)
{
    const time_t seconds = (time_t)step->time;
    char date[64] = "";
    struct tm parts;
    if (seconds > 0 && localtime_r(&seconds, &parts))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &parts);
    printf("%-*s  %10s  %-19s  %s%s", width, name_of(step), size_text(step->stored_bytes).text,
           date, step->set_aside ? "set aside" : condition_name(step), *step->problem ? ": " : "");
    print_text(stdout, step->problem, strlen(step->problem));
    putchar('\n');
}

static void print_json_step(const cairn_step *step)
{
    printf("{\"step\": %" PRId64 ", \"path\": ", step->step);
    print_json_string(step->path, strlen(step->path));
    printf(", \"condition\": \"%s\", \"set_aside\": %s, \"stored_bytes\": %" PRId64
           ", \"time\": %" PRId64,
           condition_name(step), step->set_aside ? "true" : "false", step->stored_bytes,
           step->time);
    if (*step->problem) {
        fputs(", \"problem\": ", stdout);
        print_json_string(step->problem, strlen(step->problem));
    }
    putchar('}');
}

int ls_series(const struct invocation *invocation, const struct step_list *list)
{
    int64_t bytes = 0;
    size_t width = 0;
    if (invocation->flags & FLAG_JSON) {
        fputs("{\"format\": \"series\", \"steps\": [", stdout);
        for (size_t i = 0; i < list->count; i++) {
            fputs(i ? ",\n  " : "\n  ", stdout);
            print_json_step(&list->steps[i]);
        }
        puts("\n]}");
        return EXIT_DONE;
    }
    for (const cairn_step *step = list->steps; step < list->steps + list->count; step++) {
        bytes += step->stored_bytes;
        width = strlen(name_of(step)) > width ? strlen(name_of(step)) : width;
    }
    print_text(stdout, invocation->path, strlen(invocation->path));
    printf(": series of %zu step%s, %s\n", list->count, list->count == 1 ? "" : "s",
           size_text(bytes).text);
    for (size_t i = 0; i < list->count; i++)
        print_line(&list->steps[i], (int)width);
    return EXIT_DONE;
}

static void pass_over(const struct invocation *invocation, const cairn_step *step, const char *why)
{
    if (invocation->speaks) {
        print_text(stdout, step->path, strlen(step->path));
        printf(": %s, not checked\n", why);
    }
}

/* A job that is running may prune a step at any moment. */
static int verify_step(const struct invocation *invocation, const cairn_step *step, size_t *sound)
{
    cairn_checkpoint *checkpoint = NULL;
    if (step->set_aside || step->condition == CAIRN_STEP_UNFINISHED) {
        pass_over(invocation, step, step->set_aside ? "set aside" : "unfinished");
        return EXIT_DONE;
    }
    cairn_status status = cairn_open(invocation->context, step->path, NULL, &checkpoint);
    const bool gone =
        status == CAIRN_ERR_NOT_FOUND ||
        (status = verify_and_tell(invocation, step->path, status, checkpoint)) == CAIRN_ERR_CHANGED;
    cairn_close(checkpoint);
    if (gone)
        pass_over(invocation, step, "removed meanwhile");
    *sound += !status;
    fflush(stdout);
    return status && !gone ? EXIT_FAILED : EXIT_DONE;
}

int verify_series(const struct invocation *invocation, const struct step_list *list)
{
    size_t sound = 0;
    size_t failed = 0;
    for (size_t i = 0; i < list->count; i++)
        failed += verify_step(invocation, &list->steps[i], &sound) != EXIT_DONE;
    if (failed == 0 && sound > 0)
        return EXIT_DONE;
    if (invocation->speaks)
        complain(EXIT_FAILED, "%s has %zu sound step%s, and %zu damaged or unreadable",
                 invocation->path, sound, sound == 1 ? "" : "s", failed);
    return EXIT_FAILED;
}
