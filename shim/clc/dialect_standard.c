/*
 * Most of what came with 2.0 does not compile as 1.x, so the compiler does the checking. Two things
 * can get past it:
 *
 *   - A pointer with no address space is generic in 2.0, and private in 1.x. Assigning a global
 *     address to it is an error, but a cast or a union may put one there unnoticed.
 *   - A variable that keeps its value between launches, which a lax compiler may accept.
 */
#include "clc/dialect_standard.h"

#include "clc/builtins.h"
#include "clc/declarations.h"
#include "clc/word_table.h"

#define SHARED_SPACES " global __global local __local constant __constant "
#define ADDRESS_SPACES SHARED_SPACES "private __private "

struct checking {
    struct arena *arena;
    struct word_table types; /* the names that the program's own types may have */
};

static bool is_type_word(const struct checking *work, struct tokens tokens, size_t at)
{
    const char *word = tokens_text(tokens, at);
    return (builtin_is_vocabulary(word) && builtin_of(word) != BUILTIN_KEYWORD) ||
           word_is_among(word, " struct union enum ") || word_table_find(&work->types, word);
}

/* Whether a word in `list` comes between the start of a declaration or cast, and `end`. */
static bool follows_one_of(struct tokens tokens, size_t end, const char *list)
{
    for (size_t at = end; at > 0 && !word_is_among(tokens.items[at - 1].text, " ; { ( ");) {
        at = group_before(tokens, at);
        if (word_is_among(tokens.items[at].text, list))
            return true;
        if (tokens_have(tokens, at, "{"))
            break;
    }
    return false;
}

/* Whether every declaration of the name in this function is of a private object with no pointer. */
static bool is_private_object(const struct checking *work, struct tokens function, const char *name,
                              bool must_be_array)
{
    bool is_declared = false;
    for (size_t at = 1; at < function.count; at++) {
        if (!tokens_have(function, at, name))
            continue;
        size_t before = at - 1;
        while (before > 0 && word_is_among(function.items[before].text, " * ( "))
            before--;
        bool is_first = is_type_word(work, function, before);
        if (!is_first && !tokens_have(function, before, ","))
            continue;
        /* After a comma it may be a use. Taking that for a declaration errs on the safe side. */
        if (tokens_have(function, before + 1, "*") || follows_one_of(function, at, SHARED_SPACES) ||
            (is_first && must_be_array && !tokens_have(function, at + 1, "[")))
            return false;
        is_declared |= is_first;
    }
    return is_declared;
}

/* The operand must be "&object", "&array[i]" or "array". */
static bool is_private_address(const struct checking *work, struct tokens function, size_t at)
{
    at += tokens_have(function, at, "(") && tokens_have(function, at + 1, "&");
    bool takes_address = tokens_have(function, at, "&");
    at += takes_address;
    size_t after = at + 1;
    if (takes_address && tokens_have(function, after, "["))
        after = closing_bracket(work->arena, function, after) + 1;
    return !word_is_among(tokens_text(function, after), " [ ( . -> ") &&
           is_private_object(work, function, tokens_text(function, at),
                             !takes_address || after > at + 1);
}

/* The position of the ")" if a cast to a pointer with no address space opens here; otherwise 0. */
static size_t end_of_unqualified_cast(const struct checking *work, struct tokens tokens,
                                      size_t open)
{
    const char *before = tokens_text(tokens, open - 1);
    bool follows_name = open > 0 && tokens.items[open - 1].kind == TOKEN_WORD &&
                        !word_is_among(before, " return else do ");
    if (!tokens_have(tokens, open, "(") || follows_name || !is_type_word(work, tokens, open + 1))
        return 0;
    size_t close = closing_bracket(work->arena, tokens, open);
    size_t stars = 0;
    size_t spaces = 0;
    for (size_t at = open; at < close; at++) {
        stars += tokens_have(tokens, at, "*");
        spaces += word_is_among(tokens.items[at].text, ADDRESS_SPACES);
    }
    return stars > spaces ? close : 0;
}

/* Such a type would hide a cast, or could be written under one name and read under another. */
static void check_type(const struct checking *work, struct tokens tokens, size_t start)
{
    bool is_union = tokens_have(tokens, start, "union");
    for (size_t at = start; at < tokens.count && !tokens_have(tokens, at, ";"); at++) {
        size_t end = tokens_have(tokens, at, "{") || tokens_have(tokens, at, "[")
                         ? closing_bracket(work->arena, tokens, at)
                         : at;
        bool is_searched = is_union ? tokens_have(tokens, at, "{") : end == at;
        for (size_t i = at; is_searched && i <= end; i++) {
            if (tokens_have(tokens, i, "*") && !follows_one_of(tokens, i, ADDRESS_SPACES))
                arena_fail(
                    work->arena,
                    "its %s at line %u has a pointer with no address space, which is generic "
                    "only from OpenCL C 2.0",
                    tokens.items[start].text, tokens.items[start].presumed_line);
        }
        if (is_union && (end > at || at > start + 1))
            return;
        at = end;
    }
}

static void check_declaration(const struct checking *work, struct tokens tokens)
{
    for (size_t at = 0; at < tokens.count; at++) {
        size_t close = end_of_unqualified_cast(work, tokens, at);
        if (close && !is_private_address(work, tokens, close + 1))
            arena_fail(work->arena,
                       "line %u casts to a pointer with no address space, which is generic only "
                       "from OpenCL C 2.0",
                       tokens.items[at].presumed_line);
        if (word_is_among(tokens.items[at].text, " typedef union "))
            check_type(work, tokens, at);
    }
}

/* The words that end a typedef's declarators or follow "struct", in any scope. */
static void list_types(struct checking *work, struct tokens code)
{
    for (size_t start = 0; start < code.count; start++) {
        for (size_t at = start;
             tokens_have(code, start, "typedef") && at < code.count && !tokens_have(code, at, ";");
             at++) {
            if (word_is_among(code.items[at].text, " { [ "))
                at = closing_bracket(work->arena, code, at);
            else if (code.items[at].kind == TOKEN_WORD &&
                     !builtin_is_vocabulary(code.items[at].text))
                word_table_put(work->arena, &work->types, code.items[at].text, work);
        }
        if (word_is_among(tokens_text(code, start - 1), " struct union enum ") &&
            code.items[start].kind == TOKEN_WORD)
            word_table_put(work->arena, &work->types, code.items[start].text, work);
    }
}

void standard_check_same_meaning(struct arena *arena, struct tokens code)
{
    struct checking work = {.arena = arena};
    struct declarations declarations = declarations_of(arena, code);
    if (declarations_have_state(declarations))
        arena_fail(arena, "it has a variable that outlasts a launch, which needs OpenCL C 2.0");
    list_types(&work, code);
    for (size_t i = 0; i < declarations.count; i++)
        check_declaration(&work, declarations.items[i].tokens);
}
