/* Text that people wrote or will read. Nothing here depends on the program's locale. */
#ifndef CAIRN_BASE_TEXT_H
#define CAIRN_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* A piece of a longer text. Print it with "%.*s" and SPAN_PRINT. */
struct span {
    const char *text;
    size_t size;
};

#define SPAN_PRINT(span) (int)(span).size, (span).text

struct span span_of(const char *text);
/* Without the spaces and byte-order marks at either end. */
struct span span_trim(struct span span);
/* Takes what comes before the first `separator` off `rest`, whose text is NULL after the last. */
struct span span_cut(struct span *rest, char separator);
/* Equal but for the case of ASCII letters. */
bool span_alike(struct span a, struct span b);

/* The bytes of the UTF-8 character that starts `text`, or 0 if it is malformed. */
size_t text_character(const char *text, size_t size);
/* Copies `text` with control characters and malformed bytes as \xNN, cut to fit if need be. */
void text_escape(const char *text, char *escaped, size_t capacity);
/* Appends to the string in `text`, as far as it fits. */
void text_append(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
