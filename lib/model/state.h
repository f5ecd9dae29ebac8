/* A state is a rank's keys, each with the chunks that the rank holds.
 *
 * Everything is a tensor here: a scalar has no axes, and a string or bytes is a vector of uint8.
 * Only `kind` tells them apart, so the planner and the pipeline have one case. */
#ifndef CAIRN_MODEL_STATE_H
#define CAIRN_MODEL_STATE_H

#include "model/box.h"
#include "model/key.h"

struct state_chunk {
    struct state_chunk *next;
    struct view view; /* with no origin if the chunk is empty */
};

struct state_item {
    struct key key;
    cairn_kind kind;
    cairn_dtype dtype;
    int ndim;
    bool optional; /* all of its chunks are */
    bool copied;   /* its memory is the state's own, and a load passes it over */
    const int64_t *shape;
    struct state_chunk *chunks;
    struct state_chunk *last;
};

struct cairn_state {
    struct arena arena;
    struct buffer items; /* of struct state_item, in the order of adding */
    struct hash_index index;
    size_t chunk_count;
    bool has_optional;
    /* The first failure of a call that added to it. */
    cairn_status status;
    const char *message;
    /* Two paths with one fqn, which a load may ask for but a save cannot store. */
    const char *aliases[2];
    /* A key with a stride of 0, which a save may store but a load cannot fill. */
    const char *broadcast;
};

static inline size_t state_count(const cairn_state *state)
{
    return state->items.size / sizeof(struct state_item);
}

static inline const struct state_item *state_at(const cairn_state *state, size_t index)
{
    return (const struct state_item *)state->items.data + index;
}

/* Whether the state, which may be NULL, is fit for the operation. */
cairn_status state_check_save(const cairn_state *state);
cairn_status state_check_load(const cairn_state *state);

#endif
