#include "clc/names.h"

#include "clc/builtins.h"
#include "clc/declarations.h"

static int depth_change(const char *text)
{
    return word_is_among(text, " ( [ { ") - word_is_among(text, " ) ] } ");
}

bool name_is_type(struct tokens code, const char *name)
{
    for (size_t start = 0; start < code.count; start++) {
        int depth = 0;
        for (size_t at = start; tokens_have(code, start, "typedef") && at < code.count; at++) {
            depth += depth_change(tokens_text(code, at));
            if (depth == 0 && tokens_have(code, at, name))
                return true;
            if (depth == 0 && tokens_have(code, at, ";"))
                break;
        }
    }
    return false;
}

static bool is_tag_keyword(const char *word)
{
    return word_is_among(word, " struct union enum ");
}

static bool is_qualifier(const char *word)
{
    return builtin_of(word) == BUILTIN_QUALIFIER || builtin_of(word) == BUILTIN_LOCAL;
}

/* The position after the last token ahead of `at` that is not a star, qualifier or attribute. */
static size_t before_decorations(struct tokens code, size_t at)
{
    for (;;) {
        size_t before = group_before(code, at);
        const char *text = tokens_text(code, before);
        if (!is_qualifier(text) && !word_is_among(text, " * __attribute__ "))
            return at;
        at = before;
    }
}

/* Whether a type ends just before `end`. */
static bool ends_type(struct tokens code, size_t end)
{
    if (tokens_have(code, end - 1, "}")) {
        end = before_decorations(code, group_before(code, end));
        if (is_tag_keyword(tokens_text(code, end - 1)))
            return true;
    }
    const char *word = tokens_text(code, end - 1);
    return end > 0 && code.items[end - 1].kind == TOKEN_WORD &&
           (builtin_of(word) == BUILTIN_TYPE || name_is_type(code, word) ||
            is_tag_keyword(tokens_text(code, before_decorations(code, end - 1) - 1)));
}

/* Whether a position follows a comma in "int a, b", or is in the braces of an enum. */
static bool is_in_declaring_list(struct tokens code, size_t at)
{
    for (; at > 0 && !word_is_among(tokens_text(code, at - 1), " ; ( [ { ");
         at = group_before(code, at)) {
        if (ends_type(code, at))
            return true;
    }
    return tokens_have(code, at - 1, "{") &&
           (tokens_have(code, at - 2, "enum") || tokens_have(code, at - 3, "enum"));
}

static bool declares_at(struct tokens code, size_t at)
{
    size_t start = before_decorations(code, at);
    if (is_tag_keyword(tokens_text(code, start - 1)) ||
        word_is_among(tokens_text(code, at - 1), " goto . -> "))
        return true;
    /* A compiler's own qualifier would have a word or a star after it. */
    if (!word_is_among(tokens_text(code, at + 1), " = ; , [ ( ) } __attribute__ "))
        return false;
    if (tokens_have(code, start - 1, "(") && tokens_have(code, start, "*"))
        start = before_decorations(code, start - 1);
    if (word_is_among(tokens_text(code, start - 1), " , { "))
        return is_in_declaring_list(code, start);
    return ends_type(code, start);
}

bool name_is_declared(struct tokens code, const char *name)
{
    for (size_t at = 0; at < code.count; at++) {
        if (tokens_have(code, at, name) && declares_at(code, at))
            return true;
    }
    return name_is_type(code, name);
}

const char *name_misused_for_required_size(struct tokens code)
{
    for (size_t at = 0; at < code.count; at++) {
        if (word_is_among(code.items[at].text, " reqd_work_group_size __reqd_work_group_size__ ") &&
            !(word_is_among(tokens_text(code, at - 1), " ( , ") && tokens_have(code, at + 1, "(")))
            return code.items[at].text;
    }
    return NULL;
}
