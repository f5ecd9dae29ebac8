#include "base/spell.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void spell_integer(struct buffer *out, int64_t number)
{
    char text[24];
    buffer_put(out, text, (size_t)snprintf(text, sizeof text, "%" PRId64, number));
}

void spell_integers(struct buffer *out, int count, const int64_t *numbers)
{
    spell_text(out, "[");
    for (int i = 0; i < count; i++) {
        spell_text(out, i ? "," : "");
        spell_integer(out, numbers[i]);
    }
    spell_text(out, "]");
}

void spell_real(struct buffer *out, double number)
{
    char text[48];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    /* What lies between the whole part and the rest is the locale's decimal point. */
    const size_t whole = strspn(text, "-0123456789");
    const size_t point = strcspn(text + whole, "0123456789e");
    buffer_put(out, text, whole);
    spell_text(out, point ? "." : text[whole] ? "" : ".0");
    spell_text(out, text + whole + point);
}

bool spell_json_string(struct buffer *out, struct span text)
{
    spell_text(out, "\"");
    for (size_t at = 0, size; at < text.size; at += size) {
        const unsigned char *bytes = (const unsigned char *)text.text + at;
        char escape[8];
        int code = -1;
        size = text_character(text.text + at, text.size - at);
        if (text_is_surrogate(text.text + at, text.size - at)) {
            code = 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
            size = 3;
        } else if (size == 0) {
            return false;
        } else if (bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0)) {
            code = bytes[size - 1];
        }
        spell_text(out, bytes[0] == '"' || bytes[0] == '\\' ? "\\" : "");
        if (code < 0)
            buffer_put(out, bytes, size);
        else
            buffer_put(out, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", code));
    }
    spell_text(out, "\"");
    return true;
}
