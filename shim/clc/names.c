#include "clc/names.h"

#include "clc/builtins.h"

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

static bool is_type_at(struct tokens code, size_t at)
{
    return at < code.count && code.items[at].kind == TOKEN_WORD &&
           (builtin_of(code.items[at].text) == BUILTIN_TYPE ||
            is_tag_keyword(tokens_text(code, at - 1)) || name_is_type(code, code.items[at].text));
}

/* The first token of the statement, or of the bracketed list, that holds a position. */
static size_t start_of_list(struct tokens code, size_t at)
{
    for (int depth = 0; at > 0; at--) {
        const char *text = code.items[at - 1].text;
        bool ends_block = depth == 0 && *text == '}' && !tokens_have(code, at, ",");
        depth -= depth_change(text);
        if (depth < 0 || ends_block || (depth == 0 && *text == ';'))
            break;
    }
    return at;
}

/* Whether a position follows a comma in "int a, b", or is in the braces of an enum. */
static bool is_in_declaring_list(struct tokens code, size_t at)
{
    size_t start = start_of_list(code, at);
    if (tokens_have(code, start - 1, "{") &&
        (tokens_have(code, start - 2, "enum") || tokens_have(code, start - 3, "enum")))
        return true;
    while (is_qualifier(tokens_text(code, start)))
        start++;
    return start < at && (is_type_at(code, start) || is_tag_keyword(tokens_text(code, start)));
}

static bool declares_at(struct tokens code, size_t at)
{
    const char *before = tokens_text(code, at - 1);
    if (is_tag_keyword(before) || word_is_among(before, " goto . -> "))
        return true;
    /* A compiler's own qualifier would have a word or a star after it. */
    if (!word_is_among(tokens_text(code, at + 1), " = ; , [ ( ) } __attribute__ "))
        return false;
    while (tokens_have(code, at - 1, "*") || is_qualifier(tokens_text(code, at - 1)))
        at--;
    if (word_is_among(tokens_text(code, at - 1), " , { "))
        return is_in_declaring_list(code, at);
    return is_type_at(code, at - 1);
}

bool name_is_declared(struct tokens code, const char *name)
{
    for (size_t at = 0; at < code.count; at++) {
        if (tokens_have(code, at, name) && declares_at(code, at))
            return true;
    }
    return name_is_type(code, name);
}
