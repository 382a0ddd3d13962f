#include "clc/dialect_literals.h"

#define DIGITS "0123456789"

enum {
    FLOAT_BITS = 24,
    MOST_DIGITS = 18,
};

static bool is_double(const char *number)
{
    bool is_hexadecimal = number[0] == '0' && ascii_lower(number[1]) == 'x';
    bool is_floating = strpbrk(number, is_hexadecimal ? "pP" : ".eE") != NULL;
    return is_floating && !strchr("fFhH", number[strlen(number) - 1]);
}

/*
 * Whether it is exactly a float, and so small that every integer up to it is one too. This does not
 * use strtod(), which follows the host's locale.
 */
static bool is_exactly_a_float(const char *number)
{
    const char *point = number + strspn(number, DIGITS);
    size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    if (*point != '.' || point[1 + decimals] || strlen(number) > MOST_DIGITS)
        return false;
    uint64_t digits = 0;
    for (const char *at = number; *at; at++)
        digits = at == point ? digits : 10 * digits + (uint64_t)(*at - '0');
    /* A tenth is a fifth of a half, and halving is exact. */
    for (; decimals > 0; decimals--, digits /= 5) {
        if (digits % 5 != 0)
            return false;
    }
    return digits < (uint64_t)1 << FLOAT_BITS;
}

static bool follows_cast_to_float(struct tokens tokens, size_t at)
{
    return tokens_have(tokens, at - 3, "(") && tokens_have(tokens, at - 1, ")") &&
           !word_is_among(tokens_text(tokens, at - 4), " sizeof vec_step __alignof__ _Alignof ") &&
           word_is_among(tokens_text(tokens, at - 2),
                         " float float2 float3 float4 float8 float16 ");
}

/* In an initialiser or a vector literal, and not among a function's arguments. */
static bool is_in_list_of_values(struct tokens tokens, size_t at)
{
    for (int depth = 0; at > 0 && !tokens_have(tokens, at - 1, ";");) {
        const char *text = tokens.items[--at].text;
        depth += word_is_among(text, " ) ] } ") - word_is_among(text, " ( [ { ");
        if (depth < 0)
            return *text == '{' || follows_cast_to_float(tokens, at);
    }
    return false;
}

/* Whether it is only stored, compared or converted, so that no arithmetic is done in its type. */
static bool stands_alone(struct tokens tokens, size_t at)
{
    const char *after = tokens_text(tokens, at + 1);
    size_t start = at - tokens_have(tokens, at - 1, "-");
    const char *before = tokens_text(tokens, start - 1);
    if (follows_cast_to_float(tokens, start))
        return true;
    if (word_is_among(before, " = return "))
        return word_is_among(after, " ; , ) } ");
    if (word_is_among(before, " < > <= >= == != "))
        return word_is_among(after, " ; , ) && || ? ");
    return word_is_among(before, " { ( , ") && word_is_among(after, " , ) } ") &&
           is_in_list_of_values(tokens, start);
}

bool literal_needs_double(struct tokens tokens, size_t at)
{
    const struct token *token = &tokens.items[at];
    return token->kind == TOKEN_NUMBER && is_double(token->text) &&
           !(is_exactly_a_float(token->text) && stands_alone(tokens, at));
}
