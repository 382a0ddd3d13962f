#include "clc/preprocess.h"

#include "clc/macros.h"
#include "clc/options.h"

#define OPENS " if ifdef ifndef "
#define CONTINUES " elif else "
#define PROBE_KERNEL "__kernel void gpushim_took_%zu(__global int *gpushim_p) { *gpushim_p = 0; }\n"

static bool begins_branch(const char *directive)
{
    return word_is_among(directive, OPENS) || word_is_among(directive, CONTINUES);
}

/* The probe has other lines and files than the program. */
static void check_position_is_unused(struct arena *arena, struct tokens tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = tokens.items[i].text;
        if (word_is_among(word, " __LINE__ __COUNTER__ __INCLUDE_LEVEL__ __has_include "))
            arena_fail(arena, "its conditions may depend on %s", word);
    }
}

/* The directives alone, and a kernel for each branch taken. Branch 0 is the whole source. */
static const char *write_probe(struct arena *arena, struct tokens tokens, size_t *branches)
{
    struct arena_text probe = {0};
    arena_add(arena, &probe, "#define gpushim_branch_0\n");
    *branches = 1;
    for (size_t i = 0; i < tokens.count; i++) {
        const char *name = tokens_text(tokens, i + 1);
        if (tokens.items[i].kind != TOKEN_DIRECTIVE ||
            !(begins_branch(name) || word_is_among(name, " endif define undef ") ||
              tokens_have(tokens, i + 2, "OPENCL")))
            continue;
        arena_add(arena, &probe,
                  arena_printf(arena, "#%s\n", tokens_spelled(arena, tokens_directive(tokens, i))));
        if (begins_branch(name))
            arena_add(arena, &probe,
                      arena_printf(arena, "#define gpushim_branch_%zu\n", (*branches)++));
    }
    for (size_t i = 0; i < *branches; i++)
        arena_add(arena, &probe,
                  arena_printf(arena, "#ifdef gpushim_branch_%zu\n" PROBE_KERNEL "#endif\n", i, i));
    return arena_string(&probe);
}

static bool *branches_taken(struct arena *arena, struct tokens from_options, struct tokens tokens,
                            struct compiler compiler)
{
    size_t count;
    const char *probe = write_probe(arena, tokens, &count);
    bool *taken = arena_alloc(arena, count * sizeof *taken);
    if (count == 1)
        return taken;
    check_position_is_unused(arena, from_options);
    check_position_is_unused(arena, tokens_of(arena, probe));
    const char *kernels = compiler.kernels_of(arena, probe, compiler.context);
    for (size_t i = 0; kernels && i < count; i++)
        taken[i] = word_is_among(arena_printf(arena, "gpushim_took_%zu", i), kernels);
    if (!taken[0])
        arena_fail(arena, "the device's compiler would not say which #if branches it takes");
    return taken;
}

struct preprocessor {
    struct macros macros;
    const bool *taken;
    size_t branches_met;
    struct {
        bool *items;
        size_t count;
    } enclosing;
    bool is_live;
    struct tokens unexpanded;
    struct tokens output;
};

static void expand_so_far(struct preprocessor *state)
{
    macros_expand(&state->macros, state->unexpanded, &state->output);
    state->unexpanded = (struct tokens){0};
}

static void obey(struct preprocessor *state, struct tokens directive)
{
    struct arena *arena = state->macros.arena;
    const char *name = tokens_text(directive, 0);
    bool is_harmless_pragma =
        strcmp(name, "pragma") == 0 &&
        (word_is_among(tokens_text(directive, 1), " OPENCL unroll nounroll message ") ||
         tokens_have(directive, 2, "diagnostic"));
    if (word_is_among(name, " define undef ")) {
        expand_so_far(state);
        macros_apply(&state->macros, directive);
    } else if (is_harmless_pragma && tokens_have(directive, 1, "OPENCL")) {
        struct token pragma = {tokens_spelled(arena, directive), .kind = TOKEN_PRAGMA};
        ARENA_PUSH(arena, state->unexpanded, pragma);
    } else if (strcmp(name, "error") == 0) {
        arena_fail(
            arena, "%s",
            tokens_spelled(arena, (struct tokens){directive.items + 1, directive.count - 1}));
    } else if (*name && !is_harmless_pragma && !word_is_among(name, " line warning ")) {
        arena_fail(arena, "the effect of its #%.60s is not known",
                   tokens_spelled(arena, directive));
    }
}

static void follow(struct preprocessor *state, struct tokens directive)
{
    struct arena *arena = state->macros.arena;
    const char *name = tokens_text(directive, 0);
    if (word_is_among(name, OPENS))
        ARENA_PUSH(arena, state->enclosing, state->is_live);
    if (begins_branch(name))
        state->is_live = state->taken[++state->branches_met];
    else if (strcmp(name, "endif") == 0 && state->enclosing.count > 0)
        state->is_live = state->enclosing.items[--state->enclosing.count];
    else if (state->is_live || starts_with(name, "elif")) /* #elifdef can revive a dead branch */
        obey(state, directive);
}

static void run(struct preprocessor *state, struct tokens tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind == TOKEN_DIRECTIVE) {
            struct tokens directive = tokens_directive(tokens, i);
            follow(state, directive);
            i += directive.count + 1;
        } else if (state->is_live) {
            ARENA_PUSH(state->macros.arena, state->unexpanded, tokens.items[i]);
        }
    }
    expand_so_far(state);
}

struct tokens preprocess(struct arena *arena, const char *source, const char *options,
                         struct compiler compiler)
{
    struct tokens from_options =
        tokens_of(arena, options_as_directives(arena, options_split(arena, options)));
    struct tokens tokens = tokens_of(arena, source);
    struct preprocessor *state = arena_alloc(arena, sizeof *state);
    state->macros.arena = arena;
    state->taken = branches_taken(arena, from_options, tokens, compiler);
    state->is_live = true;
    run(state, from_options);
    run(state, tokens);
    for (size_t i = 0; i < state->output.count; i++) {
        if (tokens_have(state->output, i, "_Pragma") &&
            !starts_with(tokens_text(state->output, i + 2), "\"unroll"))
            arena_fail(arena, "the effect of its _Pragma is not known");
    }
    return state->output;
}
