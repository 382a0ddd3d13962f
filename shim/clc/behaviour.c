#include "clc/behaviour.h"

#include "clc/declarations.h"

struct study {
    struct arena *arena;
    struct declarations declarations;
    struct {
        size_t *items;
        size_t count;
    } reached;
    struct behaviour behaviour;
    bool uses_volatile;
    bool uses_atomics;
};

static void note(struct study *study, enum awareness awareness, const char *what)
{
    if (awareness > study->behaviour.awareness) {
        study->behaviour.awareness = awareness;
        study->behaviour.evidence =
            arena_printf(study->arena, "it uses %.60s%s", what,
                         awareness == AWARENESS_UNKNOWN ? ", whose effect is not known" : "");
    }
}

static bool declares(const struct declaration *declaration, const char *name)
{
    for (size_t i = 0; i < declaration->names.count; i++) {
        if (strcmp(declaration->names.items[i], name) == 0)
            return true;
    }
    return false;
}

/* Queues whatever declares a name. Returns a bit for each kind of declaration found. */
static unsigned reach(struct study *study, const char *name)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < study->declarations.count; i++) {
        struct declaration *declaration = &study->declarations.items[i];
        if (!declares(declaration, name))
            continue;
        kinds |= 1U << declaration->kind;
        if (!declaration->is_reached)
            ARENA_PUSH(study->arena, study->reached, i);
        declaration->is_reached = true;
    }
    return kinds;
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

static void study_word(struct study *study, struct tokens tokens, size_t at)
{
    const char *word = tokens.items[at].text;
    note(study, builtin_awareness(word), word);
    study->uses_volatile |= strcmp(word, "volatile") == 0;
    study->uses_atomics |= starts_with(word, "atom") && looks_called(tokens, at);
    if (builtin_is_vocabulary(word))
        return;
    unsigned kinds = reach(study, word);
    bool is_known = kinds & (1U << DECLARES_FUNCTION | 1U << DECLARES_TYPE) ||
                    builtin_awareness(word) != AWARE_OF_NOTHING ||
                    builtin_is_harmless_function(word);
    if (!is_known && looks_called(tokens, at))
        note(study, AWARENESS_UNKNOWN, word);
}

/* Returns the position of its last token. The arguments of these attributes are never run. */
static size_t study_attributes(struct study *study, struct tokens tokens, size_t at)
{
    size_t end = closing_bracket(study->arena, tokens, at + 1);
    for (at += 3; at < end; at++) {
        const struct token *token = &tokens.items[at];
        if (token_is(token, "("))
            at = closing_bracket(study->arena, tokens, at);
        else if (token->kind == TOKEN_WORD && !builtin_is_harmless_attribute(token->text))
            note(study, AWARENESS_UNKNOWN, token->text);
    }
    return end;
}

static void study_declaration(struct study *study, struct tokens tokens)
{
    for (size_t at = 0; at < tokens.count; at++) {
        if (tokens_have(tokens, at, "__attribute__"))
            at = study_attributes(study, tokens, at);
        else if (tokens.items[at].kind == TOKEN_WORD)
            study_word(study, tokens, at);
        else if (tokens_have(tokens, at, "[") && tokens_have(tokens, at + 1, "["))
            note(study, AWARENESS_UNKNOWN, "[[");
    }
}

struct behaviour behaviour_of(struct arena *arena, struct tokens code, const char *kernel)
{
    struct study study = {.arena = arena, .declarations = declarations_of(arena, code)};
    if (!(reach(&study, kernel) & 1U << DECLARES_FUNCTION))
        arena_fail(arena, "its definition was not found");
    for (size_t i = 0; i < study.reached.count; i++)
        study_declaration(&study, study.declarations.items[study.reached.items[i]].tokens);
    /* Items that run in lockstep can pass values through volatile memory with no barrier. */
    if (study.uses_volatile && !study.uses_atomics)
        note(&study, AWARE_OF_PEERS, "volatile memory");
    study.behaviour.has_state = declarations_have_state(study.declarations);
    return study.behaviour;
}
