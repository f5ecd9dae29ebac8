/* Output. Keys and strings come from files, so none of their bytes may reach a terminal as a
 * command. */
#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int complain(int status, const char *format, ...)
{
    char message[16384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("cairn: ", stderr);
    print_text(stderr, message, strlen(message));
    fputc('\n', stderr);
    return status;
}

/* The code point that starts the text, or -1 for a malformed byte. */
static long next_character(const char *text, size_t size, size_t *length)
{
    const unsigned char first = (unsigned char)text[0];
    const size_t needed = first < 0xc2 || first > 0xf4 ? 1
                          : first < 0xe0               ? 2
                          : first < 0xf0               ? 3
                                                       : 4;
    long code = needed == 1 ? first : first & (0x7f >> needed);
    *length = 1;
    for (size_t i = 1; i < needed; i++) {
        if (i == size || (text[i] & 0xc0) != 0x80)
            return -1;
        code = code << 6 | (text[i] & 0x3f);
    }
    const size_t shortest = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    if (needed != shortest || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return -1;
    *length = needed;
    return code;
}

static bool is_control(long code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

int print_text(FILE *out, const char *text, size_t size)
{
    int width = 0;
    for (size_t at = 0, length; at < size; at += length) {
        const bool escaped = is_control(next_character(text + at, size - at, &length));
        for (size_t i = 0; out && i < length; i++)
            fprintf(out, escaped ? "\\x%02x" : "%c", (unsigned char)text[at + i]);
        width += escaped ? 4 * (int)length : 1;
    }
    return width;
}

bool is_utf8(const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length)
        if (next_character(text + at, size - at, &length) < 0)
            return false;
    return true;
}

void print_json_string(const char *text, size_t size)
{
    putchar('"');
    for (size_t at = 0, length; at < size; at += length) {
        const long code = next_character(text + at, size - at, &length);
        if (is_control(code))
            printf("\\u%04lx", code < 0 ? 0xfffdUL : (unsigned long)code);
        else
            printf("%s%.*s", code == '"' || code == '\\' ? "\\" : "", (int)length, text + at);
    }
    putchar('"');
}

struct size_text size_text(int64_t bytes)
{
    const char *prefix = " KMGTPE";
    struct size_text out;
    double size = (double)bytes;
    for (; size >= 1024; prefix++)
        size /= 1024;
    if (*prefix == ' ')
        snprintf(out.text, sizeof out.text, "%" PRId64 " B", bytes);
    else
        snprintf(out.text, sizeof out.text, "%.1f %ciB", size, *prefix);
    return out;
}

void print_size(int64_t bytes)
{
    fputs(size_text(bytes).text, stdout);
}

void print_numbers(int count, const int64_t *numbers)
{
    putchar('[');
    for (int i = 0; i < count; i++)
        printf("%s%" PRId64, i ? "," : "", numbers[i]);
    putchar(']');
}

void print_float(double number, cairn_dtype dtype)
{
    const bool wide = dtype == CAIRN_F64 || dtype == CAIRN_C128;
    char text[40];
    if (isnan(number)) {
        fputs("nan", stdout);
        return;
    }
    for (int digits = wide ? 15 : 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (wide ? strtod(text, NULL) == number : strtof(text, NULL) == (float)number)
            break;
    }
    printf("%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

void print_element(cairn_dtype dtype, const void *element)
{
    double numbers[2];
    uint64_t bits;
    const int count = cairn_dtype_decode(dtype, element, numbers);
    if (dtype == CAIRN_BOOL) {
        fputs(numbers[0] != 0 ? "true" : "false", stdout);
    } else if (dtype == CAIRN_I64 || dtype == CAIRN_U64) {
        memcpy(&bits, element, sizeof bits);
        printf("%s%" PRIu64, numbers[0] < 0 ? "-" : "", numbers[0] < 0 ? 0 - bits : bits);
    } else if (dtype < CAIRN_F16) {
        printf("%" PRId64, (int64_t)numbers[0]);
    } else {
        print_float(numbers[0], dtype);
    }
    if (count == 2) {
        const bool is_complex = dtype != CAIRN_F4_E2M1FN_X2;
        fputs(!is_complex ? " " : signbit(numbers[1]) && !isnan(numbers[1]) ? "" : "+", stdout);
        print_float(numbers[1], dtype);
        fputs(is_complex ? "j" : "", stdout);
    }
}
