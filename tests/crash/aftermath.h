/* What a power cut may leave of a journal, on a file system that promises no more than POSIX does.
 *
 * A change to a file is durable once that file has been synced after it, and a change to a name
 * once its directory has. Any of the others may be lost, in any combination, so a later one may
 * outlive an earlier. A write may also be torn, or leave its room filled with stale bytes. A rename
 * happens whole or not at all. */
#ifndef CAIRN_TESTS_CRASH_AFTERMATH_H
#define CAIRN_TESTS_CRASH_AFTERMATH_H

#include "crash/journal.h"

enum fate { KEPT, LOST, HEAD_LOST, TAIL_LOST, STALE, FATES };

struct aftermath {
    const struct journal *journal;
    int count; /* of events before the cut */
    struct promise promise;
    unsigned char fates[MOST_EVENTS];
};

struct cuts {
    int first;           /* the fewest events that come before a cut */
    size_t ignored_site; /* whose syncs do nothing, and only what follows from that is visited */
    int exhaustive;      /* up to so many changes in doubt are kept and lost in every combination */
    int samples;         /* of random fates, at each cut */
    uint64_t seed;
};

typedef bool aftermath_fn(const struct aftermath *aftermath, void *user);

/* Cuts the power after each event. The changes in doubt are all kept, all lost, each kept alone,
 * and each lost or damaged alone, besides what `cuts` asks for. Stops if a visit returns false. */
bool aftermath_visit(const struct journal *journal, struct cuts cuts, aftermath_fn *visit,
                     void *user);
/* Equal for those aftermaths of one journal that hold the same files. Never 0. */
uint64_t aftermath_digest(const struct aftermath *aftermath);
/* Makes the directory, as "disk" would be found. */
void aftermath_build(const struct aftermath *aftermath, const char *directory);
void aftermath_print(const struct aftermath *aftermath);

#endif
