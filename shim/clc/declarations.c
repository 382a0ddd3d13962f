#include "clc/declarations.h"

#include "clc/builtins.h"
#include "clc/references.h"

size_t closing_bracket(struct arena *arena, struct tokens tokens, size_t open)
{
    int depth = 0;
    for (size_t i = open; i < tokens.count; i++) {
        const struct token *token = &tokens.items[i];
        if (token->kind == TOKEN_MARK)
            depth +=
                (strchr("([{", token->text[0]) != NULL) - (strchr(")]}", token->text[0]) != NULL);
        if (depth == 0)
            return i;
    }
    arena_fail(arena, "its brackets do not match");
}

size_t group_before(struct tokens tokens, size_t end)
{
    int depth = 0;
    do {
        const char *text = tokens_text(tokens, --end);
        depth += word_is_among(text, " ) ] } ") - word_is_among(text, " ( [ { ");
    } while (depth > 0 && end > 0);
    return end - (tokens_have(tokens, end, "(") && tokens_have(tokens, end - 1, "__attribute__"));
}

/* What the words outside all brackets say about a declaration. */
struct outline {
    const char *function;
    size_t function_count;
    bool is_typedef;
    bool is_constant;
    bool has_initialiser;
    bool has_pointer;
    bool has_list;
    bool has_object; /* a name that is not a struct's, union's or enum's tag */
    bool expects_tag;
};

static void read_word(struct arena *arena, struct tokens code, size_t at, struct outline *outline,
                      struct strings *names)
{
    const char *word = code.items[at].text;
    outline->is_typedef |= strcmp(word, "typedef") == 0;
    outline->is_constant |= word_is_among(word, " constant __constant sampler_t ");
    outline->expects_tag |= word_is_among(word, " struct union enum ");
    if (builtin_is_vocabulary(word))
        return;
    ARENA_PUSH(arena, *names, word);
    if (tokens_have(code, at + 1, "(") && !outline->has_initialiser) {
        outline->function = word;
        outline->function_count++;
    } else {
        outline->has_object |= !outline->expects_tag;
    }
    outline->expects_tag = false;
}

static void read_mark(const struct token *mark, struct outline *outline)
{
    outline->has_initialiser |= token_is(mark, "=");
    outline->has_list |= token_is(mark, ",");
    outline->expects_tag &= !token_is(mark, "{");
    /* A pointer to constants is itself a variable, unless "constant" follows the star too. */
    if (token_is(mark, "*") && !outline->has_initialiser) {
        outline->has_pointer = true;
        outline->is_constant = false;
    }
}

static enum declaration_kind kind_of(const struct outline *outline, struct tokens tokens)
{
    if (outline->is_typedef)
        return DECLARES_TYPE;
    if (outline->function_count == 1 && !outline->has_list && !outline->has_initialiser)
        return DECLARES_PROTOTYPE;
    bool has_stars_in_list = false;
    for (size_t i = 0; i < tokens.count; i++)
        has_stars_in_list |= tokens_have(tokens, i, ",") && tokens_have(tokens, i + 1, "*");
    if (outline->is_constant && !has_stars_in_list)
        return DECLARES_CONSTANT;
    bool is_tag_alone = word_is_among(tokens.items[0].text, " struct union enum ; ") &&
                        !outline->has_object && !outline->function && !outline->has_pointer;
    return is_tag_alone ? DECLARES_TYPE : DECLARES_VARIABLE;
}

static struct declaration read_declaration(struct arena *arena, struct tokens code)
{
    struct declaration declaration = {.tokens.items = code.items};
    struct outline outline = {0};
    bool has_body = false;
    size_t at = 0;
    for (; !has_body && !tokens_have(code, at, ";"); at++) {
        if (at == code.count || tokens_have(code, 0, "{"))
            arena_fail(arena, "it has a declaration that is not understood");
        has_body = tokens_have(code, at, "{") && outline.function && !outline.has_initialiser;
        if (code.items[at].kind == TOKEN_WORD)
            read_word(arena, code, at, &outline, &declaration.names);
        else
            read_mark(&code.items[at], &outline);
        if (word_is_among(code.items[at].text, " ( [ { "))
            at = closing_bracket(arena, code, at);
    }
    declaration.tokens.count = at + !has_body;
    declaration.kind = has_body ? DECLARES_FUNCTION : kind_of(&outline, declaration.tokens);
    if (declaration.kind <= DECLARES_PROTOTYPE) {
        declaration.names = (struct strings){0};
        ARENA_PUSH(arena, declaration.names, outline.function);
    }
    return declaration;
}

struct declarations declarations_of(struct arena *arena, struct tokens code)
{
    struct declarations declarations = {0};
    while (code.count > 0) {
        if (code.items[0].kind == TOKEN_PRAGMA) {
            code = (struct tokens){code.items + 1, code.count - 1};
            continue;
        }
        struct declaration declaration = read_declaration(arena, code);
        ARENA_PUSH(arena, declarations, declaration);
        code.items += declaration.tokens.count;
        code.count -= declaration.tokens.count;
    }
    return declarations;
}

static bool declares(const struct declaration *declaration, const char *name)
{
    for (size_t i = 0; i < declaration->names.count; i++) {
        if (strcmp(declaration->names.items[i], name) == 0)
            return true;
    }
    return false;
}

bool declarations_define(struct declarations declarations, const char *name)
{
    for (size_t i = 0; i < declarations.count; i++) {
        const struct declaration *declaration = &declarations.items[i];
        if ((declaration->kind == DECLARES_FUNCTION || declaration->kind == DECLARES_TYPE) &&
            declares(declaration, name))
            return true;
    }
    return false;
}

struct declarations declarations_reach(struct arena *arena, struct declarations declarations,
                                       const char *kernel)
{
    struct positions positions =
        references_reach(arena, references_of(arena, declarations), kernel);
    struct declarations reached = {0};
    for (size_t i = 0; i < positions.count; i++) {
        declarations.items[positions.items[i]].is_reached = true;
        ARENA_PUSH(arena, reached, declarations.items[positions.items[i]]);
    }
    return reached;
}

static bool has_static_variable(struct tokens function)
{
    bool is_in_body = false;
    for (size_t i = 0; i < function.count; i++) {
        is_in_body |= tokens_have(function, i, "{");
        bool is_table = word_is_among(tokens_text(function, i + 1), " constant __constant ") &&
                        !tokens_have(function, i + 3, "*");
        if (is_in_body && tokens_have(function, i, "static") && !is_table)
            return true;
    }
    return false;
}

bool declarations_have_state(struct declarations declarations)
{
    for (size_t i = 0; i < declarations.count; i++) {
        const struct declaration *declaration = &declarations.items[i];
        if (declaration->kind == DECLARES_VARIABLE ||
            (declaration->kind == DECLARES_FUNCTION && has_static_variable(declaration->tokens)))
            return true;
    }
    return false;
}
