/* An I/O table that records each change to the files under the directory "disk", by all ranks and
 * threads, in the order in which they happened. The ranks must share one machine. */
#ifndef CAIRN_TESTS_CRASH_JOURNAL_H
#define CAIRN_TESTS_CRASH_JOURNAL_H

#include "support/harness.h"

enum { MOST_EVENTS = 1024, MOST_NODES = 256, MOST_WRITTEN = 1 << 20, EVENT_NAME_SIZE = 64 };

enum event_kind {
    EVENT_MAKE, /* `name` in the directory `node` now leads to `child` */
    EVENT_RENAME,
    EVENT_REMOVE,
    EVENT_WRITE,
    EVENT_GROW,
    EVENT_SYNC,
    EVENT_PROMISE
};

/* Saves are numbered in the order in which they begin. NOTHING stands for no checkpoint. */
enum { NOTHING = 0 };

/* What a restart must find: a save from `oldest` to `newest`. */
struct promise {
    int oldest;
    int newest;
};

/* A node is a file or a directory, whatever its names. Node 0 is "disk". */
struct event {
    enum event_kind kind;
    int node; /* the one that a sync must be of, to make this durable */
    int child;
    char name[EVENT_NAME_SIZE];
    char old_name[EVENT_NAME_SIZE];
    size_t offset;
    size_t size;
    size_t data; /* where its bytes lie in `written` */
    size_t site; /* of a sync: the place in the library that asked for it */
    struct promise promise;
};

struct journal {
    int count;
    struct event events[MOST_EVENTS];
    bool is_directory[MOST_NODES];
    unsigned char written[MOST_WRITTEN];
};

/* Collective. Makes an empty "disk", and is released with the test. */
const struct journal *journal_begin(void);
void journal_install(cairn_context *target);
/* Collective. It holds from here on. */
void journal_promise(struct promise promise);

enum mishap {
    NO_MISHAP,
    DEATH, /* of the job: no later call has any effect */
    ONE_FAILURE
};

/* Collective. It strikes the `nth` call from now that would be recorded, counting from 0. */
void journal_doom(enum mishap mishap, int nth);
/* Collective. Ends that. Returns how many events came before it struck, or -1 if it did not. */
int journal_recover(void);

#endif
