#include "json_mutator.h"

#include "base/hash.h"
#include "fuzz.h"

static const char oddities[] =
    "null true false 0 1 -1 2 7 33 4096 2147483647 4294967296 4611686018427387904 "
    "9223372036854775807 -9223372036854775808 9223372036854775808 0.5 1e308 NaN -Infinity "
    "\"\" \"\\u0000\" \"..\" \"a/b[0]\" \"-oo\" [] [0] [1,1] [[]] {} {\"as_int\":-1} "
    "{\"as_none\":true} {\"as_float\":NaN} {\"as_ints\":[1]} {\"as_expr\":{\"expr_str\":\"s0\"}}";

static size_t below(uint64_t *seed, size_t limit)
{
    return hash_mix(++*seed) % limit;
}

static struct span some_oddity(uint64_t *seed)
{
    struct span chosen = {0};
    size_t seen = 0;
    for (struct span rest = span_of(oddities); rest.text;) {
        const struct span next = span_cut(&rest, ' ');
        chosen = below(seed, ++seen) == 0 ? next : chosen;
    }
    return chosen;
}

/* From a ":", "," or "[" at random to the end of the item that follows it. Empty if there is none.
 */
static struct span some_item(struct span text, uint64_t *seed)
{
    const char *end = text.text + text.size;
    const char *start = text.text + below(seed, text.size);
    for (char c = 0; start < end && c != ':' && c != ',' && c != '[';)
        c = *start++;
    bool quoted = false;
    int depth = 0;
    for (const char *at = start; at < end; at++) {
        if (*at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && depth == 0 && (*at == ',' || *at == ']' || *at == '}'))
            return (struct span){start, (size_t)(at - start)};
        else if (!quoted)
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    return (struct span){start, 0};
}

bool json_mutate(char *data, size_t *size, size_t capacity, uint64_t seed)
{
    const struct span text = {data, *size};
    struct span old = *size ? some_item(text, &seed) : text;
    if (old.size == 0)
        return false;
    struct span new = below(&seed, 2) ? some_oddity(&seed) : some_item(text, &seed);
    if (old.text[-1] == ',') { /* it may be a whole member, which no value can stand for */
        old = (struct span){old.text - 1, old.size + 1};
        new = below(&seed, 2) ? span_of("") : old;
        old.size = new.size ? 0 : old.size;
    }
    if (*size - old.size + new.size > capacity)
        return false;
    char *copy = exact_copy(new);
    const size_t start = (size_t)(old.text - data);
    memmove(data + start + new.size, old.text + old.size, *size - start - old.size);
    memcpy(data + start, copy, new.size);
    free(copy);
    *size = *size - old.size + new.size;
    return true;
}
