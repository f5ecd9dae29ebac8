#include "plan/roster.h"

#include "base/cursor.h"

void roster_put(struct buffer *message, int rank, struct span record)
{
    buffer_put_varint(message, rank);
    buffer_put_string(message, record.text, record.size);
}

size_t roster_find(const struct roster *roster, struct span record)
{
    for (struct hash_probe at = hash_probe(&roster->index, hash_bytes(record.text, record.size, 0));
         hash_next(&at);) {
        const struct span known = roster_at(roster, at.position)->bytes;
        if (known.size == record.size && !memcmp(known.text, record.text, record.size))
            return at.position;
    }
    return roster_count(roster);
}

cairn_status roster_read(struct roster *roster)
{
    cairn_status status = buffer_status(&roster->message);
    for (struct cursor cursor = cursor_over(roster->message.data, roster->message.size);
         !status && cursor.left > 0;) {
        struct roster_record record = {.rank = (int)cursor_varint(&cursor, INT32_MAX)};
        record.bytes = cursor_string(&cursor);
        const size_t count = roster_count(roster);
        if (roster_find(roster, record.bytes) < count)
            continue;
        buffer_put(&roster->records, &record, sizeof record);
        status = roster->records.failed
                     ? error_memory()
                     : hash_add(&roster->index, hash_bytes(record.bytes.text, record.bytes.size, 0),
                                count);
    }
    return status;
}

cairn_status roster_compact(struct buffer *message)
{
    struct roster roster = {.message = *message};
    cairn_status status = roster_read(&roster);
    *message = (struct buffer){0};
    for (size_t i = 0; !status && i < roster_count(&roster); i++)
        roster_put(message, roster_at(&roster, i)->rank, roster_at(&roster, i)->bytes);
    roster_free(&roster);
    return status ? status : buffer_status(message);
}

void roster_free(struct roster *roster)
{
    buffer_free(&roster->message);
    buffer_free(&roster->records);
    hash_free(&roster->index);
}
