#include "cli.h"

#include <unistd.h>

enum { BAR_WIDTH = 40 };

void progress_show(int64_t done, int64_t total, void *user)
{
    struct progress *progress = user;
    const int percent = done < total ? (int)(100 * (double)done / (double)total) : 100;
    if (percent + 1 == progress->shown || !isatty(STDERR_FILENO))
        return;
    progress->shown = percent + 1;
    fprintf(stderr, "\r%s [%-*.*s] %3d%%", progress->label, BAR_WIDTH, percent * BAR_WIDTH / 100,
            "########################################", percent);
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = 0;
}
