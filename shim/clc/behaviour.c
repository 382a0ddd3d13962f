#include "clc/behaviour.h"

#include "clc/builtins.h"
#include "clc/declarations.h"
#include "clc/names.h"
#include "clc/volatile_use.h"

struct analysis {
    struct arena *arena;
    struct tokens code;
    struct declarations declarations;
    struct strings own_names; /* reserved words that the program was found to declare */
    struct behaviour behaviour;
    bool uses_volatile;
    bool writes_volatile;
    bool uses_atomics;
};

static void note(struct analysis *analysis, enum group_dependence dependence, const char *what)
{
    if (dependence > analysis->behaviour.dependence) {
        analysis->behaviour.dependence = dependence;
        analysis->behaviour.evidence =
            arena_printf(analysis->arena, "it uses %.60s%s", what,
                         dependence == DEPENDENCE_UNKNOWN ? ", whose effect is not known" : "");
    }
}

/* Whether it is written f(...) or (f)(...). The second may be a cast. */
static bool looks_called(struct tokens tokens, size_t at)
{
    size_t depth = 0;
    while (depth < at && tokens_have(tokens, at - depth - 1, "(") &&
           tokens_have(tokens, at + depth + 1, ")"))
        depth++;
    bool is_condition =
        depth > 0 && word_is_among(tokens_text(tokens, at - depth - 1), " if while ");
    return tokens_have(tokens, at + depth + 1, "(") && !is_condition;
}

static bool is_own_name(struct analysis *analysis, const char *word)
{
    for (size_t i = 0; i < analysis->own_names.count; i++) {
        if (strcmp(analysis->own_names.items[i], word) == 0)
            return true;
    }
    if (!starts_with(word, "__") || !name_is_declared(analysis->code, word))
        return false;
    ARENA_PUSH(analysis->arena, analysis->own_names, word);
    return true;
}

static enum group_dependence dependence_of(struct analysis *analysis, struct tokens tokens,
                                           size_t at)
{
    const char *word = tokens.items[at].text;
    enum builtin kind = builtin_of(word);
    if (kind == BUILTIN_RESERVED && is_own_name(analysis, word))
        kind = BUILTIN_NONE;
    switch (kind) {
    case BUILTIN_NONE: {
        bool is_unknown_function = looks_called(tokens, at) &&
                                   !declarations_define(analysis->declarations, word) &&
                                   !name_is_type(tokens, word);
        return is_unknown_function ? DEPENDENCE_UNKNOWN : DEPENDS_ON_NOTHING;
    }
    case BUILTIN_LOCAL_ID:
    case BUILTIN_GROUP_ID:
        return DEPENDS_ON_IDS;
    case BUILTIN_LOCAL:
    case BUILTIN_GROUP_SCOPE:
    case BUILTIN_FENCE:
    case BUILTIN_BARRIER:
        return DEPENDS_ON_PEERS;
    case BUILTIN_COLLECTIVE: /* work_group_size is a common name for a variable */
        return looks_called(tokens, at) ? DEPENDS_ON_PEERS : DEPENDS_ON_NOTHING;
    case BUILTIN_RESERVED:
        return DEPENDENCE_UNKNOWN;
    default:
        return DEPENDS_ON_NOTHING;
    }
}

static void analyse_word(struct analysis *analysis, struct tokens tokens, size_t at)
{
    const char *word = tokens.items[at].text;
    note(analysis, dependence_of(analysis, tokens, at), word);
    analysis->uses_atomics |= starts_with(word, "atom") && looks_called(tokens, at);
    if (strcmp(word, "volatile") == 0) {
        analysis->uses_volatile = true;
        analysis->writes_volatile |= volatile_may_be_assigned(analysis->arena, tokens, at);
    }
}

/* Returns the position of its last token. The arguments of these attributes are never run. */
static size_t analyse_attributes(struct analysis *analysis, struct tokens tokens, size_t at)
{
    size_t end = closing_bracket(analysis->arena, tokens, at + 1);
    for (at += 3; at < end; at++) {
        const struct token *token = &tokens.items[at];
        if (token_is(token, "("))
            at = closing_bracket(analysis->arena, tokens, at);
        else if (token->kind == TOKEN_WORD && !builtin_is_harmless_attribute(token->text))
            note(analysis, DEPENDENCE_UNKNOWN, token->text);
    }
    return end;
}

static void analyse_declaration(struct analysis *analysis, struct tokens tokens)
{
    for (size_t at = 0; at < tokens.count; at++) {
        if (tokens_have(tokens, at, "__attribute__"))
            at = analyse_attributes(analysis, tokens, at);
        else if (tokens.items[at].kind == TOKEN_WORD)
            analyse_word(analysis, tokens, at);
        else if (tokens_have(tokens, at, "[") && tokens_have(tokens, at + 1, "["))
            note(analysis, DEPENDENCE_UNKNOWN, "[[");
    }
}

struct behaviour behaviour_of(struct arena *arena, struct tokens code, const char *kernel)
{
    struct analysis analysis = {arena, code, .declarations = declarations_of(arena, code)};
    struct declarations reached = declarations_reach(arena, analysis.declarations, kernel);
    for (size_t i = 0; i < reached.count; i++)
        analyse_declaration(&analysis, reached.items[i].tokens);
    /* Items that run in lockstep can pass values through volatile memory with no barrier. But
     * atomic functions take volatile pointers too, and that use is harmless. */
    if (analysis.uses_volatile && (analysis.writes_volatile || !analysis.uses_atomics))
        note(&analysis, DEPENDS_ON_PEERS, "volatile memory");
    analysis.behaviour.has_state = declarations_have_state(analysis.declarations);
    return analysis.behaviour;
}
