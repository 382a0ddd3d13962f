#include "clc/volatile_use.h"

#include "clc/builtins.h"
#include "clc/declarations.h"

/* Follows an access such as name[i].x to its end. */
static bool is_assigned_at(struct arena *arena, struct tokens tokens, size_t at)
{
    size_t before = at - 1;
    bool is_through_pointer = false;
    for (; word_is_among(tokens_text(tokens, before), " * ( "); before--)
        is_through_pointer |= tokens_have(tokens, before, "*");
    /* The end of *(name + i) is that of its parenthesis. */
    if (is_through_pointer && tokens_have(tokens, at - 1, "("))
        at = closing_bracket(arena, tokens, at - 1);
    for (at++; word_is_among(tokens_text(tokens, at), " [ . -> ) "); at++) {
        is_through_pointer |= !tokens_have(tokens, at, ")");
        if (tokens_have(tokens, at, "["))
            at = closing_bracket(arena, tokens, at);
        else if (!tokens_have(tokens, at, ")"))
            at++;
    }
    return is_through_pointer &&
           (word_is_among(tokens_text(tokens, before), " ++ -- ") ||
            word_is_among(tokens_text(tokens, at), " = += -= *= /= %= &= |= ^= <<= >>= ++ -- "));
}

/* A cast is harmless if its value goes straight to a function or a variable, which has its own
 * "volatile" to be judged. */
static bool cast_may_be_assigned(struct tokens tokens, size_t open)
{
    size_t before = open - 1;
    while (tokens_have(tokens, before, "("))
        before--;
    const char *word = tokens_text(tokens, before);
    bool is_called = before + 1 < open && tokens.items[before].kind == TOKEN_WORD &&
                     !builtin_is_vocabulary(word);
    return !is_called && !word_is_among(word, " = , ");
}

bool volatile_may_be_assigned(struct arena *arena, struct tokens declaration, size_t at)
{
    size_t start = at;
    size_t end = at;
    while (start > 0 && declaration.items[start - 1].kind == TOKEN_WORD)
        start--;
    while (end + 1 < declaration.count &&
           (declaration.items[end].kind == TOKEN_WORD || tokens_have(declaration, end, "*")))
        end++;
    bool has_name = declaration.items[end - 1].kind == TOKEN_WORD;
    if (!has_name)
        return start < 2 || cast_may_be_assigned(declaration, start - 1);
    /* The uses of a type, a member or a list of variables are not followed. */
    bool is_parameter = word_is_among(tokens_text(declaration, start - 1), " ( , ");
    if (word_is_among(tokens_text(declaration, 0), " typedef struct union ") ||
        tokens_have(declaration, start, "typedef") ||
        (!is_parameter && tokens_have(declaration, end, ",")))
        return true;
    for (size_t use = end; use < declaration.count; use++) {
        if (tokens_have(declaration, use, declaration.items[end - 1].text) &&
            is_assigned_at(arena, declaration, use))
            return true;
    }
    return false;
}
