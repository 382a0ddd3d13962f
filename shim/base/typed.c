#include "base/typed.h"

#define DIGITS "0123456789"

enum {
    /* Six decimals are read. More would overflow with the largest unit. */
    FRACTION_SCALE = 1000000,
};

size_t typed_space(const char *text)
{
    static const char *const spaces[] = {" ",      "\t",     "\r",     "\n",     "\u00a0",
                                         "\u2002", "\u2003", "\u2007", "\u2009", "\u200b",
                                         "\u202f", "\u2060", "\u3000", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (starts_with(text, spaces[i]))
            return strlen(spaces[i]);
    }
    return 0;
}

static const char *skip_spaces(const char *text)
{
    while (typed_space(text))
        text += typed_space(text);
    return text;
}

static void keep_only(char *text, const char *start, const char *end)
{
    memmove(text, start, (size_t)(end - start));
    text[end - start] = '\0';
}

static void trim_spaces(char *text)
{
    const char *start = skip_spaces(text);
    const char *end = start;
    for (const char *at = start; *at; at = skip_spaces(at + 1))
        end = at + 1;
    keep_only(text, start, end);
}

char *typed_trim(char *text)
{
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
    trim_spaces(text);
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        size_t mark = strlen(quotes[i][0]);
        size_t length = strlen(text);
        if (length >= 2 * mark && starts_with(text, quotes[i][0]) &&
            starts_with(text + length - mark, quotes[i][1]))
            keep_only(text, text + mark, text + length - mark);
    }
    trim_spaces(text);
    return text;
}

bool typed_switch(const char *text, bool *value)
{
    static const char *const words[][2] = {
        {"off", "on"}, {"0", "1"}, {"false", "true"}, {"no", "yes"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (same_word(text, words[i][false]) || same_word(text, words[i][true])) {
            *value = same_word(text, words[i][true]);
            return true;
        }
    }
    return false;
}

/* Returns what follows the number, or NULL if it is too large. Without digits it is 0. */
static const char *read_whole(const char *at, uint64_t *value)
{
    bool is_grouped = strspn(at, DIGITS) <= 3 && *at != '0';
    for (*value = 0; strspn(at, DIGITS) > 0; at++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return NULL;
        if (is_grouped && (at[1] == ',' || at[1] == '_') && strspn(at + 2, DIGITS) == 3)
            at++;
    }
    return at;
}

bool typed_number(const char *text, uint64_t *value)
{
    const char *end = read_whole(text, value);
    return end && end != text && !*end;
}

/* Reads the digits after a point, in parts of FRACTION_SCALE. */
static const char *read_fraction(const char *at, uint64_t *parts)
{
    for (uint64_t weight = FRACTION_SCALE / 10; strspn(at, DIGITS) > 0; weight /= 10)
        *parts += weight * (uint64_t)(*at++ - '0');
    return at;
}

bool typed_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    uint64_t whole;
    uint64_t parts = 0;
    const char *end = read_whole(text, &whole);
    if (!end || strspn(text + (*text == '.'), DIGITS) == 0)
        return false;
    if (*end == '.')
        end = read_fraction(end + 1, &parts);
    end = skip_spaces(end);
    const char *unit = *end ? strchr(units, ascii_lower(*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    end += unit != NULL;
    bool has_suffix = !*end || same_word(end, "b") || (unit && same_word(end, "ib"));
    /* 1,500G is one and a half in much of the world, and 1.500 bytes is 1500 there. */
    bool is_ambiguous = strchr(text, unit ? ',' : '.') != NULL;
    if (!has_suffix || is_ambiguous || whole > UINT64_MAX >> 2 >> shift)
        return false;
    *bytes = (whole << shift) + (parts << shift) / FRACTION_SCALE;
    return true;
}
