/* Writes text into a buffer. Nothing here depends on the program's locale. */
#ifndef CAIRN_BASE_SPELL_H
#define CAIRN_BASE_SPELL_H

#include "base/buffer.h"
#include "base/text.h"

static inline void spell_text(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

static inline struct span spelled(const struct buffer *out)
{
    return (struct span){out->data ? out->data : "", out->size};
}

void spell_integer(struct buffer *out, int64_t number);
/* "[4,6]" */
void spell_integers(struct buffer *out, int count, const int64_t *numbers);
/* For a finite number: the fewest digits that give it back, and never as an integer. */
void spell_real(struct buffer *out, double number);
/* In quotes, with control characters escaped. Takes the lone surrogates that Python may have in
 * its UTF-8, and returns false for any other malformed byte. */
bool spell_json_string(struct buffer *out, struct span text);

#endif
