#include "crash/aftermath.h"

#include "support/scene.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The changes that are not yet durable at one cut. */
struct doubts {
    int count;
    int events[MOST_EVENTS];
    bool exposed[MOST_EVENTS]; /* only because a sync is ignored */
    bool ignoring;
    aftermath_fn *visit;
    void *user;
};

static void find_doubts(struct aftermath *aftermath, size_t ignored_site, struct doubts *doubts)
{
    bool synced[MOST_NODES] = {0};
    bool asked[MOST_NODES] = {0};
    for (int i = aftermath->count; i-- > 0;) {
        const struct event *event = &aftermath->journal->events[i];
        if (event->kind == EVENT_SYNC) {
            asked[event->node] = true;
            synced[event->node] |= event->site != ignored_site;
        } else if (event->kind != EVENT_PROMISE && !synced[event->node]) {
            doubts->exposed[doubts->count] = asked[event->node];
            doubts->events[doubts->count++] = i;
        }
    }
}

static bool offer(const struct aftermath *aftermath, const struct doubts *doubts)
{
    bool wanted = !doubts->ignoring;
    for (int i = 0; !wanted && i < doubts->count; i++)
        wanted = doubts->exposed[i] && aftermath->fates[doubts->events[i]] != KEPT;
    return !wanted || doubts->visit(aftermath, doubts->user);
}

static int fate_count(const struct aftermath *aftermath, int event)
{
    return aftermath->journal->events[event].kind == EVENT_WRITE ? FATES : LOST + 1;
}

static void doom_all(struct aftermath *aftermath, const struct doubts *doubts, enum fate fate)
{
    for (int i = 0; i < doubts->count; i++)
        aftermath->fates[doubts->events[i]] = (unsigned char)fate;
}

static bool visit_exceptions(struct aftermath *aftermath, const struct doubts *doubts,
                             enum fate rule)
{
    doom_all(aftermath, doubts, rule);
    bool going = offer(aftermath, doubts);
    for (int i = 0; going && i < doubts->count; i++) {
        const int event = doubts->events[i];
        for (int fate = 0; going && fate < (rule == KEPT ? fate_count(aftermath, event) : LOST);
             fate++) {
            aftermath->fates[event] = (unsigned char)fate;
            going = offer(aftermath, doubts);
        }
        aftermath->fates[event] = (unsigned char)rule;
    }
    return going;
}

static bool visit_cut(struct aftermath *aftermath, struct cuts cuts, aftermath_fn *visit,
                      void *user)
{
    struct doubts doubts = {.ignoring = cuts.ignored_site != 0, visit, user};
    find_doubts(aftermath, cuts.ignored_site, &doubts);
    bool going =
        visit_exceptions(aftermath, &doubts, KEPT) && visit_exceptions(aftermath, &doubts, LOST);
    const int combinations = doubts.count <= cuts.exhaustive ? 1 << doubts.count : 0;
    for (int lost = 0; going && lost < combinations; lost++) {
        for (int i = 0; i < doubts.count; i++)
            aftermath->fates[doubts.events[i]] = lost >> i & 1 ? LOST : KEPT;
        going = offer(aftermath, &doubts);
    }
    uint64_t bits = scramble(cuts.seed) + (uint64_t)aftermath->count;
    for (int sample = 0; going && sample < cuts.samples; sample++) {
        for (int i = 0; i < doubts.count; i++) {
            const uint64_t harms = (uint64_t)fate_count(aftermath, doubts.events[i]) - LOST;
            bits = scramble(bits);
            aftermath->fates[doubts.events[i]] =
                (unsigned char)(bits >> 63 ? KEPT : LOST + bits % harms);
        }
        going = offer(aftermath, &doubts);
    }
    doom_all(aftermath, &doubts, KEPT);
    return going;
}

bool aftermath_visit(const struct journal *journal, struct cuts cuts, aftermath_fn *visit,
                     void *user)
{
    struct aftermath aftermath = {journal};
    bool going = true;
    while (going && aftermath.count < journal->count) {
        const struct event *last = &journal->events[aftermath.count++];
        if (last->kind == EVENT_PROMISE)
            aftermath.promise = last->promise;
        if (aftermath.count >= cuts.first)
            going = visit_cut(&aftermath, cuts, visit, user);
    }
    return going;
}

/* Whether the event changes the node, and was not lost. */
static bool touches(const struct aftermath *aftermath, int index, int node)
{
    const struct event *event = &aftermath->journal->events[index];
    return event->node == node && event->kind < EVENT_SYNC && aftermath->fates[index] != LOST;
}

/* Whether the event gave a name in the directory, and no later one took it. */
static bool names_child(const struct aftermath *aftermath, int index, int directory)
{
    const struct event *events = aftermath->journal->events;
    if (!touches(aftermath, index, directory) || events[index].kind == EVENT_REMOVE)
        return false;
    for (int later = index + 1; later < aftermath->count; later++)
        if (touches(aftermath, later, directory) &&
            (!strcmp(events[later].name, events[index].name) ||
             !strcmp(events[later].old_name, events[index].name)))
            return false;
    return true;
}

static uint64_t digest_node(const struct aftermath *aftermath, int node)
{
    const bool is_directory = aftermath->journal->is_directory[node];
    uint64_t digest = 0;
    for (int i = 0; i < aftermath->count; i++)
        if (is_directory ? names_child(aftermath, i, node) : touches(aftermath, i, node))
            digest =
                scramble(scramble(digest + (uint64_t)i) +
                         (is_directory ? digest_node(aftermath, aftermath->journal->events[i].child)
                                       : aftermath->fates[i]));
    return digest;
}

uint64_t aftermath_digest(const struct aftermath *aftermath)
{
    return digest_node(aftermath, 0) | 1;
}

static void replay_write(const struct aftermath *aftermath, int index, int descriptor)
{
    const struct event *event = &aftermath->journal->events[index];
    const enum fate fate = aftermath->fates[index];
    const size_t start = fate == HEAD_LOST ? event->size / 2 : 0;
    const size_t size = (fate == TAIL_LOST ? event->size / 2 : event->size) - start;
    const unsigned char *bytes = aftermath->journal->written + event->data + start;
    if (fate == STALE)
        bytes = memset(new_memory(size), 0x5a, size);
    assert_that(pwrite(descriptor, bytes, size, (off_t)(event->offset + start)) == (ssize_t)size);
}

static void build_file(const struct aftermath *aftermath, int node, const char *path)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    for (int i = 0; i < aftermath->count; i++) {
        const struct event *event = &aftermath->journal->events[i];
        const off_t end = (off_t)(event->offset + event->size);
        if (!touches(aftermath, i, node))
            continue;
        if (event->kind == EVENT_WRITE)
            replay_write(aftermath, i, descriptor);
        else if (lseek(descriptor, 0, SEEK_END) < end)
            assert_that(ftruncate(descriptor, end) == 0);
    }
    assert_that(close(descriptor) == 0);
}

static void build_node(const struct aftermath *aftermath, int node, const char *path)
{
    const struct event *events = aftermath->journal->events;
    if (!aftermath->journal->is_directory[node]) {
        build_file(aftermath, node, path);
        return;
    }
    assert_that(mkdir(path, 0777) == 0);
    for (int i = 0; i < aftermath->count; i++)
        if (names_child(aftermath, i, node))
            build_node(aftermath, events[i].child, new_text("%s/%s", path, events[i].name));
}

void aftermath_build(const struct aftermath *aftermath, const char *directory)
{
    const size_t mark = release_mark();
    build_node(aftermath, 0, directory);
    release_since(mark);
}

void aftermath_print(const struct aftermath *aftermath)
{
    static const char *const kinds[] = {"make", "rename", "remove", "write", "grow", "sync"};
    static const char *const fates[] = {"", "LOST", "HEAD LOST", "TAIL LOST", "STALE"};
    for (int i = 0; i < aftermath->count; i++) {
        const struct event *event = &aftermath->journal->events[i];
        if (event->kind == EVENT_PROMISE)
            fprintf(stderr, "-- saves %d to %d\n", event->promise.oldest, event->promise.newest);
        else if (event->kind <= EVENT_RENAME)
            fprintf(stderr, "%9s node %d: %s %s, node %d\n", fates[aftermath->fates[i]],
                    event->node, kinds[event->kind], event->name, event->child);
        else
            fprintf(stderr, "%9s node %d: %s %s\n", fates[aftermath->fates[i]], event->node,
                    kinds[event->kind], event->name);
    }
}
