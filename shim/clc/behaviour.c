#include "clc/behaviour.h"

#include "clc/builtins.h"
#include "clc/names.h"
#include "clc/references.h"
#include "clc/volatile_use.h"
#include "clc/word_table.h"

/* What one declaration does by itself, or what a kernel does with all that it reaches. */
struct traits {
    enum group_dependence dependence;
    const char *cause;
    bool uses_volatile;
    bool writes_volatile;
    bool uses_atomics;
    bool sees_whole_launch;
    bool polls_an_atomic;
    bool has_empty_loop;
    const char *problem; /* why it could not be analysed */
};

struct program_behaviour {
    struct references *references;
    struct traits *traits; /* of each declaration */
    bool has_state;
};

struct analysis {
    struct arena *arena;
    struct tokens code;
    const struct references *references;
    struct word_table kinds; /* an enum builtin for each word that has been met */

    struct tokens declaration;
    struct traits traits;
};

static void note(struct traits *traits, enum group_dependence dependence, const char *cause)
{
    if (dependence > traits->dependence) {
        traits->dependence = dependence;
        traits->cause = cause;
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

/* A reserved word that the program itself declares is an ordinary name. */
static enum builtin kind_of_word(struct analysis *analysis, const char *word)
{
    enum builtin *kind = word_table_find(&analysis->kinds, word);
    if (kind)
        return *kind;
    kind = arena_alloc(analysis->arena, sizeof *kind);
    *kind = builtin_of(word);
    if (*kind == BUILTIN_RESERVED && starts_with(word, "__") &&
        name_is_declared(analysis->code, word))
        *kind = BUILTIN_NONE;
    word_table_put(analysis->arena, &analysis->kinds, word, kind);
    return *kind;
}

static enum group_dependence dependence_of(struct analysis *analysis, struct tokens tokens,
                                           size_t at)
{
    const char *word = tokens.items[at].text;
    switch (kind_of_word(analysis, word)) {
    case BUILTIN_NONE: {
        bool is_unknown_function = looks_called(tokens, at) &&
                                   !references_define(analysis->references, word) &&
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
    case BUILTIN_COPY:
    case BUILTIN_COPY_WAIT:
        return DEPENDS_ON_PEERS;
    case BUILTIN_COLLECTIVE: /* work_group_size is a common name for a variable */
        return looks_called(tokens, at) ? DEPENDS_ON_PEERS : DEPENDS_ON_NOTHING;
    case BUILTIN_RESERVED:
        return DEPENDENCE_UNKNOWN;
    default:
        return DEPENDS_ON_NOTHING;
    }
}

/* A loop on an exchange only tries again, or takes a lock that a running item holds. */
static void analyse_while(struct analysis *analysis, struct tokens tokens, size_t at)
{
    size_t end = closing_bracket(analysis->arena, tokens, at + 1);
    for (size_t i = at + 2; i < end; i++) {
        const char *word = tokens.items[i].text;
        analysis->traits.polls_an_atomic |= starts_with(word, "atom") && looks_called(tokens, i) &&
                                            !strstr(word, "xchg") && !strstr(word, "exchange");
    }
    analysis->traits.has_empty_loop |=
        (tokens_have(tokens, end + 1, ";") && !tokens_have(tokens, at - 1, "}")) ||
        (tokens_have(tokens, end + 1, "{") && tokens_have(tokens, end + 2, "}"));
}

static void analyse_word(struct analysis *analysis, struct tokens tokens, size_t at)
{
    const char *word = tokens.items[at].text;
    note(&analysis->traits, dependence_of(analysis, tokens, at), word);
    analysis->traits.uses_atomics |= starts_with(word, "atom") && looks_called(tokens, at);
    analysis->traits.sees_whole_launch |=
        starts_with(word, "get_") && word_is_among(word, BUILTINS_OF_THE_WHOLE_LAUNCH);
    if (strcmp(word, "while") == 0 && tokens_have(tokens, at + 1, "("))
        analyse_while(analysis, tokens, at);
    if (strcmp(word, "volatile") == 0) {
        analysis->traits.uses_volatile = true;
        analysis->traits.writes_volatile |= volatile_may_be_assigned(analysis->arena, tokens, at);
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
            note(&analysis->traits, DEPENDENCE_UNKNOWN, token->text);
    }
    return end;
}

static void analyse_declaration(void *context)
{
    struct analysis *analysis = context;
    struct tokens tokens = analysis->declaration;
    for (size_t at = 0; at < tokens.count && analysis->traits.dependence != DEPENDENCE_UNKNOWN;
         at++) {
        if (tokens_have(tokens, at, "__attribute__"))
            at = analyse_attributes(analysis, tokens, at);
        else if (tokens.items[at].kind == TOKEN_WORD)
            analyse_word(analysis, tokens, at);
        else if (tokens_have(tokens, at, "[") && tokens_have(tokens, at + 1, "["))
            note(&analysis->traits, DEPENDENCE_UNKNOWN, "[[");
    }
}

/* A declaration that is not understood matters only to the kernels that reach it. */
static struct traits traits_of(struct analysis *analysis, struct arena *kept, struct tokens tokens)
{
    struct arena *arena = analysis->arena;
    analysis->declaration = tokens;
    analysis->traits = (struct traits){0};
    if (!arena_try(arena, analyse_declaration, analysis)) {
        if (arena->may_recover)
            arena_fail_as(arena, arena);
        return (struct traits){.problem = arena_copy(kept, arena->problem, strlen(arena->problem))};
    }
    if (analysis->traits.cause)
        analysis->traits.cause = arena_printf(kept, "%.60s", analysis->traits.cause);
    return analysis->traits;
}

struct program_behaviour *program_behaviour_of(struct arena *arena, struct arena *kept,
                                               struct tokens code)
{
    struct declarations declarations = declarations_of(arena, code);
    struct program_behaviour *program = arena_alloc(kept, sizeof *program);
    program->references = references_of(kept, declarations);
    program->traits = arena_alloc(kept, declarations.count * sizeof *program->traits);
    program->has_state = declarations_have_state(declarations);
    struct analysis analysis = {arena, code, .references = program->references};
    for (size_t i = 0; i < declarations.count; i++)
        program->traits[i] = traits_of(&analysis, kept, declarations.items[i].tokens);
    return program;
}

struct behaviour behaviour_of(struct arena *arena, struct program_behaviour *program,
                              const char *kernel)
{
    struct positions reached = references_reach(arena, program->references, kernel);
    struct traits all = {0};
    for (size_t i = 0; i < reached.count; i++) {
        const struct traits *each = &program->traits[reached.items[i]];
        if (each->problem)
            arena_fail(arena, "%s", each->problem);
        note(&all, each->dependence, each->cause);
        all.uses_volatile |= each->uses_volatile;
        all.writes_volatile |= each->writes_volatile;
        all.uses_atomics |= each->uses_atomics;
        all.sees_whole_launch |= each->sees_whole_launch;
        all.polls_an_atomic |= each->polls_an_atomic;
        all.has_empty_loop |= each->has_empty_loop;
    }
    /* Items that run in lockstep can pass values through volatile memory with no barrier. But
     * atomic functions take volatile pointers too, and that use is harmless. */
    if (all.uses_volatile && (all.writes_volatile || !all.uses_atomics))
        note(&all, DEPENDS_ON_PEERS, "volatile memory");
    const char *doubt = all.dependence == DEPENDENCE_UNKNOWN ? ", whose effect is not known" : "";
    return (struct behaviour){
        all.dependence, all.cause ? arena_printf(arena, "it uses %s%s", all.cause, doubt) : NULL,
        program->has_state, all.sees_whole_launch,
        all.polls_an_atomic || (all.has_empty_loop && all.uses_volatile)};
}
