#include "clc/preprocess.h"

#include "clc/macros.h"
#include "clc/options.h"
#include "clc/pragmas.h"

#include <stdlib.h>

#define OPENS " if ifdef ifndef "
#define CONTINUES " elif else "
/* The probe has other code and files than the program, so these would differ there. */
#define POSITIONS " __COUNTER__ __INCLUDE_LEVEL__ __has_include __has_include_next __has_embed "
#define PROBE_PREFIX "gpushim_took_"
#define PROBE_KERNEL \
    "__kernel void " PROBE_PREFIX "%zu(__global int *gpushim_p) { *gpushim_p = 0; }\n"

static bool begins_branch(const char *directive)
{
    return word_is_among(directive, OPENS) || word_is_among(directive, CONTINUES);
}

/* Whether the operand of a #line is a plain number. If so, it sets the shift for what follows. */
static bool follow_line(struct tokens directive, const char *number, uint32_t *shift)
{
    if (!*number || number[strspn(number, "0123456789")] != '\0')
        return false;
    *shift = (uint32_t)strtoul(number, NULL, 10) - (directive.items[directive.count].line + 1);
    return true;
}

struct probe {
    struct arena *arena;
    struct arena_text text;
    bool keeps_lines; /* each condition gets its line number, for __LINE__ */
    struct {
        uint32_t *items;
        size_t count;
    } lines; /* of the directive that begins each branch, if every #line is obeyed */
    struct {
        size_t *items;
        size_t count;
    } owed; /* for each open #if, the number of #elif that have become an #if of their own */
};

/* A #line ahead of an #elif would be in a dead branch, so the #elif is taken apart. */
static void add_directive(struct probe *probe, struct tokens directive, uint32_t line)
{
    struct arena *arena = probe->arena;
    const char *name = tokens_text(directive, 0);
    const char *text = tokens_spelled(arena, directive);
    if (probe->keeps_lines && word_is_among(name, OPENS)) {
        ARENA_PUSH(arena, probe->owed, 0);
        text = arena_printf(arena, "line %u\n#%s", line, text);
    } else if (probe->owed.count > 0 && strcmp(name, "elif") == 0) {
        probe->owed.items[probe->owed.count - 1]++;
        text = arena_printf(arena, "else\n#line %u\n#%s", line, strstr(text, "if"));
    } else if (probe->owed.count > 0 && strcmp(name, "endif") == 0) {
        for (size_t owed = probe->owed.items[--probe->owed.count]; owed > 0; owed--)
            arena_add(arena, &probe->text, "#endif\n");
    }
    arena_add(arena, &probe->text, arena_printf(arena, "#%s\n", text));
}

static void add_branch(struct probe *probe, uint32_t line)
{
    arena_add(probe->arena, &probe->text,
              arena_printf(probe->arena, "#define gpushim_branch_%zu\n", probe->lines.count));
    ARENA_PUSH(probe->arena, probe->lines, line);
}

/* The directives alone, and a kernel for each branch taken. Branch 0 is the whole source. */
static struct probe write_probe(struct arena *arena, struct tokens tokens, bool keeps_lines)
{
    struct probe probe = {arena, .keeps_lines = keeps_lines};
    uint32_t shift = 0;
    add_branch(&probe, 0);
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind != TOKEN_DIRECTIVE)
            continue;
        struct tokens directive = tokens_directive(tokens, i);
        const char *name = tokens_text(directive, 0);
        uint32_t line = tokens.items[i].line + shift;
        if (strcmp(name, "line") == 0)
            follow_line(directive, tokens_text(directive, 1), &shift);
        else if (begins_branch(name) || word_is_among(name, " endif define undef ") ||
                 tokens_have(directive, 1, "OPENCL"))
            add_directive(&probe, directive, line);
        if (begins_branch(name))
            add_branch(&probe, line);
    }
    for (size_t i = 0; i < probe.lines.count; i++)
        arena_add(arena, &probe.text,
                  arena_printf(arena, "#ifdef gpushim_branch_%zu\n" PROBE_KERNEL "#endif\n", i, i));
    return probe;
}

static bool *branches_taken(struct probe *probe, struct compiler compiler)
{
    struct arena *arena = probe->arena;
    size_t count = probe->lines.count;
    bool *taken = arena_alloc(arena, count * sizeof *taken);
    if (count == 1)
        return taken;
    const char *kernels = compiler.kernels_of(arena, arena_string(&probe->text), compiler.context);
    while (kernels && (kernels = strstr(kernels, " " PROBE_PREFIX))) {
        char *end;
        size_t branch = strtoul(kernels + strlen(" " PROBE_PREFIX), &end, 10);
        if (branch < count && *end == ' ')
            taken[branch] = true;
        kernels = end;
    }
    if (!taken[0])
        arena_fail(arena, "the device's compiler would not say which #if branches it takes");
    return taken;
}

struct preprocessor {
    struct macros macros;
    const bool *taken;
    const uint32_t
        *probed_lines; /* for each branch, the line that its condition had in the probe */
    size_t branches_met;
    struct {
        bool *items;
        size_t count;
    } enclosing;
    bool is_live;
    bool mentions_position;
    bool tests_line_numbers;
    uint32_t line_shift; /* from a token's line to its presumed line; it may wrap round */
    bool has_unread_line_directive;
    /* Gathered over the input that has been read since the last macro, whose body must stay. */
    struct tokens unexpanded;
    struct tokens output;
};

static void expand_so_far(struct preprocessor *state)
{
    macros_expand(&state->macros, state->unexpanded, &state->output);
}

static void gather(struct preprocessor *state, struct token token)
{
    state->unexpanded.items[state->unexpanded.count++] = token;
}

static struct tokens expanded(struct preprocessor *state, struct tokens directive)
{
    struct tokens result = {0};
    for (size_t i = 0; i < directive.count; i++)
        directive.items[i].presumed_line = directive.items[i].line + state->line_shift;
    macros_expand(&state->macros, (struct tokens){directive.items + 1, directive.count - 1},
                  &result);
    return result;
}

static void obey_line(struct preprocessor *state, struct tokens directive)
{
    const char *number = tokens_text(expanded(state, directive), 0);
    state->has_unread_line_directive |= !follow_line(directive, number, &state->line_shift);
}

static void obey(struct preprocessor *state, struct tokens directive)
{
    struct arena *arena = state->macros.arena;
    const char *name = tokens_text(directive, 0);
    struct tokens rest = {directive.items + 1, directive.count - (directive.count > 0)};
    enum pragma_effect effect =
        strcmp(name, "pragma") == 0 ? pragma_effect_of(rest) : PRAGMA_UNKNOWN;
    if (word_is_among(name, " define undef ")) {
        expand_so_far(state);
        macros_apply(&state->macros, directive);
        state->unexpanded = (struct tokens){directive.items + directive.count + 1, 0};
    } else if (strcmp(name, "line") == 0) {
        obey_line(state, directive);
    } else if (effect == PRAGMA_STANDARD) {
        struct token pragma = {tokens_spelled(arena, directive), .kind = TOKEN_PRAGMA,
                               .presumed_line = directive.items[0].line + state->line_shift};
        gather(state, pragma);
    } else if (strcmp(name, "error") == 0) {
        arena_fail(arena, "%s", tokens_spelled(arena, rest));
    } else if (*name && effect != PRAGMA_HINT && strcmp(name, "warning") != 0) {
        arena_fail(arena, "the effect of its #%.60s is not known",
                   tokens_spelled(arena, directive));
    }
}

/* The first of the tokens that is among the words, or NULL. */
static const char *first_among(struct tokens tokens, const char *words)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (word_is_among(tokens.items[i].text, words))
            return tokens.items[i].text;
    }
    return NULL;
}

/* The answers up to here were right, so the macros are those that the compiler had. */
static void check_condition(struct preprocessor *state, struct tokens directive)
{
    struct arena *arena = state->macros.arena;
    struct tokens condition = expanded(state, directive);
    uint32_t probed_line = state->probed_lines[state->branches_met + 1];
    if (first_among(condition, POSITIONS))
        arena_fail(arena, "its conditions depend on %s", first_among(condition, POSITIONS));
    for (size_t i = 0; i < condition.count; i++) {
        if (condition.items[i].kind != TOKEN_LINE_NUMBER)
            continue;
        state->tests_line_numbers = true;
        if (strtoul(condition.items[i].text, NULL, 10) != probed_line)
            arena_fail(arena, "a condition depends on __LINE__, and its line is not certain");
    }
}

static void follow(struct preprocessor *state, struct tokens directive)
{
    struct arena *arena = state->macros.arena;
    const char *name = tokens_text(directive, 0);
    if (word_is_among(name, OPENS))
        ARENA_PUSH(arena, state->enclosing, state->is_live);
    if (state->mentions_position && word_is_among(name, " if elif ") &&
        state->enclosing.count > 0 && state->enclosing.items[state->enclosing.count - 1])
        check_condition(state, directive);
    if (begins_branch(name))
        state->is_live = state->taken[++state->branches_met];
    else if (strcmp(name, "endif") == 0 && state->enclosing.count > 0)
        state->is_live = state->enclosing.items[--state->enclosing.count];
    else if (state->is_live || starts_with(name, "elif")) /* #elifdef can revive a dead branch */
        obey(state, directive);
}

static void run(struct preprocessor *state, struct tokens tokens)
{
    state->unexpanded = (struct tokens){tokens.items, 0};
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind == TOKEN_DIRECTIVE) {
            struct tokens directive = tokens_directive(tokens, i);
            follow(state, directive);
            i += directive.count + 1;
        } else if (state->is_live) {
            tokens.items[i].presumed_line = tokens.items[i].line + state->line_shift;
            gather(state, tokens.items[i]);
        }
    }
    expand_so_far(state);
}

struct preprocessed preprocess(struct arena *arena, const char *source, const char *options,
                               struct compiler compiler)
{
    struct tokens from_options =
        tokens_of(arena, options_as_directives(arena, options_split(arena, options)));
    struct tokens tokens = tokens_of_source(arena, source);
    struct preprocessor *state = arena_alloc(arena, sizeof *state);
    state->macros.arena = arena;
    state->mentions_position = first_among(from_options, " __LINE__" POSITIONS) ||
                               first_among(tokens, " __LINE__" POSITIONS);
    struct probe probe = write_probe(arena, tokens, state->mentions_position);
    state->taken = branches_taken(&probe, compiler);
    state->probed_lines = probe.lines.items;
    state->is_live = true;
    run(state, from_options);
    run(state, tokens);
    if (state->macros.has_expanded_line && state->has_unread_line_directive)
        arena_fail(arena, "it uses __LINE__, and a #line whose number is not known");
    return (struct preprocessed){pragma_operators_settled(arena, state->output),
                                 state->macros.has_expanded_line, state->tests_line_numbers,
                                 state->macros.reused_id, state->macros.reused_launch_id};
}

static const char *refuse_conditions(struct arena *arena, const char *probe, void *context)
{
    (void)probe;
    (void)context;
    arena_fail(arena, "it has not been preprocessed");
}

struct tokens preprocessed_tokens(struct arena *arena, const char *text)
{
    struct preprocessed code =
        preprocess(arena, text, "", (struct compiler){refuse_conditions, NULL});
    if (code.uses_line_numbers)
        arena_fail(arena, "the value of its __LINE__ has been lost");
    return code.tokens;
}

/* A driver may put text before the source, and C does not say which line a macro's use is on. */
void preprocess_check_line_numbers(struct arena *arena, struct compiler compiler)
{
    static const char probe[] = "#define gpushim_join(a, b) gpushim_took_##a##_##b\n"
                                "#define gpushim_name(a, b) gpushim_join(a, b)\n"
                                "#define gpushim_lines(inside) gpushim_name(inside, __LINE__)\n"
                                "__kernel void gpushim_lines(\n"
                                "__LINE__\n"
                                ")(__global int *gpushim_p) { *gpushim_p = 0; }\n";
    const char *kernels = compiler.kernels_of(arena, probe, compiler.context);
    if (!kernels || !word_is_among("gpushim_took_5_6", kernels))
        arena_fail(arena,
                   "it uses __LINE__, and the device's compiler counts lines in its own way");
}
