/* The distinct records that any rank has, in one order that all ranks know. Ranks may hold
 * different keys, so this is how they learn which of them they have to work on together.
 *
 *     message = for each record, the lowest rank that has it, and the record as a string */
#ifndef CAIRN_PLAN_ROSTER_H
#define CAIRN_PLAN_ROSTER_H

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text.h"

struct roster_record {
    struct span bytes;
    int rank;
};

/* Zeroed, it is empty. */
struct roster {
    struct buffer message;
    struct buffer records;
    struct hash_index index;
};

void roster_put(struct buffer *message, int rank, struct span record);
/* Drops the repeats from messages that follow each other. */
cairn_status roster_compact(struct buffer *message);
/* Lists the distinct records of the roster's message. */
cairn_status roster_read(struct roster *roster);
/* The record's position, or the roster's count. */
size_t roster_find(const struct roster *roster, struct span record);
void roster_free(struct roster *roster);

static inline size_t roster_count(const struct roster *roster)
{
    return roster->records.size / sizeof(struct roster_record);
}

static inline const struct roster_record *roster_at(const struct roster *roster, size_t position)
{
    return (const struct roster_record *)roster->records.data + position;
}

#endif
