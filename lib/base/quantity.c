#include "base/quantity.h"

#include "base/checked.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

struct unit {
    const char *name;
    double value;
};

static const struct unit size_units[] = {
    {"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"KB", 1e3},
    {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30},
    {"GB", 1e9},   {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12},    {NULL},
};

static const struct unit time_units[] = {
    {"ms", 1e-3},  {"s", 1},        {"sec", 1},         {"second", 1},       {"seconds", 1},
    {"m", MINUTE}, {"min", MINUTE}, {"minute", MINUTE}, {"minutes", MINUTE}, {"h", HOUR},
    {"hr", HOUR},  {"hour", HOUR},  {"hours", HOUR},    {"d", DAY},          {"day", DAY},
    {"days", DAY}, {NULL},
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take(struct span *text, char c)
{
    if (text->size == 0 || *text->text != c)
        return false;
    *text = (struct span){text->text + 1, text->size - 1};
    return true;
}

/* Takes the leading digits off `text`. Returns how many there were, or 0 for too many. */
static int take_digits(struct span *text, int64_t *value)
{
    int count = 0;
    for (*value = 0; text->size > 0 && is_digit(*text->text); count++) {
        if (count == 18)
            return 0;
        *value = *value * 10 + (*text->text++ - '0');
        text->size--;
    }
    return count;
}

/* Takes a number and its unit, which runs up to the next digit, and adds them to `*sum`. */
static bool take_amount(struct span *text, const struct unit *units, double *sum)
{
    int64_t whole;
    int64_t decimals = 0;
    if (!take_digits(text, &whole))
        return false;
    int places = take(text, '.') ? take_digits(text, &decimals) : 0;
    double fraction = (double)decimals;
    while (places-- > 0)
        fraction /= 10;
    struct span name = {text->text, 0};
    while (name.size < text->size && !is_digit(name.text[name.size]))
        name.size++;
    *text = (struct span){text->text + name.size, text->size - name.size};
    for (; units->name; units++) {
        if (span_alike(span_trim(name), span_of(units->name))) {
            *sum += ((double)whole + fraction) * units->value;
            return true;
        }
    }
    return false;
}

static bool store(double amount, int64_t *value)
{
    *value = amount < 0x1p62 ? (int64_t)amount : 0;
    return amount < 0x1p62;
}

bool quantity_integer(struct span text, int64_t *value)
{
    const bool negative = take(&text, '-');
    const bool valid = take_digits(&text, value) && text.size == 0;
    *value = negative ? -*value : *value;
    return valid;
}

bool quantity_bytes(struct span text, int64_t *bytes)
{
    double amount = 0;
    return take_amount(&text, size_units, &amount) && text.size == 0 && store(amount, bytes);
}

/* H:M:S, or D-H, D-H:M or D-H:M:S. */
static bool read_clock(struct span text, double *seconds)
{
    static const double units[] = {HOUR, MINUTE, 1};
    int64_t number;
    size_t fields = 0;
    if (!take_digits(&text, &number))
        return false;
    const bool has_days = take(&text, '-');
    *seconds = (double)number * (has_days ? DAY : units[fields++]);
    for (; fields < COUNT_OF(units) && (fields == 0 || take(&text, ':')); fields++) {
        if (!take_digits(&text, &number))
            return false;
        *seconds += (double)number * units[fields];
    }
    return text.size == 0 && (has_days || fields == COUNT_OF(units) || *seconds == 0);
}

bool quantity_time(struct span text, int64_t *microseconds)
{
    double seconds;
    if (!read_clock(text, &seconds)) {
        seconds = 0;
        do {
            if (!take_amount(&text, time_units, &seconds))
                return false;
        } while (text.size > 0);
    }
    return store(seconds * MICROSECONDS + 0.5, microseconds);
}
