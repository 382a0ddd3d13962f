/*
 * The caller builds, and each failure leads to one more change:
 *
 *   - An option that the compiler refuses is dropped, if it only permits or hints at something.
 *   - A -cl-std that is too new is dropped, if the source means the same without it.
 *   - The source is preprocessed, loses what needs an extension that the device lacks, and has
 *     "kernel" put before any attribute. #line directives keep the numbers of its lines.
 *
 * Invariants:
 * - A kernel that remains has the tokens that a compiler with those extensions would have seen.
 * - Each change removes an option or is the one change of the source, so the changes come to an
 * end.
 */
#include "clc/dialect.h"

#include "clc/declarations.h"
#include "clc/dialect_extensions.h"
#include "clc/dialect_options.h"
#include "clc/dialect_standard.h"
#include "clc/layout.h"
#include "clc/options.h"

static void note_change(struct adaptation *work, const char *change)
{
    ARENA_PUSH(work->arena, work->changes, change);
}

static struct tokens tokens_as_written(const struct adaptation *work)
{
    source_check_size(work->arena, work->text);
    return tokens_of_source(work->arena, work->text);
}

/* Programs build an empty kernel to learn whether the compiler takes an option or a pragma. */
static void check_is_no_probe(const struct adaptation *work)
{
    struct tokens tokens = tokens_as_written(work);
    size_t depth = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        depth += tokens_have(tokens, i, "{");
        depth -= tokens_have(tokens, i, "}") && depth > 0;
        if (depth > 0 && !word_is_among(tokens.items[i].text, " { } ; return "))
            return;
    }
    arena_fail(work->arena, "it does nothing, so the program is probably testing the compiler");
}

/* A binary has been compiled already, so its macros are settled. */
static void check_macros_of(const struct adaptation *work, const char *option)
{
    const char *macro = work->text ? option_macro_in(option, work->text) : NULL;
    if (work->text && !macro)
        macro = option_macro_in(option, work->options);
    if (macro)
        arena_fail(work->arena, "it mentions %s, which depends on %.80s", macro, option);
}

/* With no `name`, it drops every option that is only a hint. */
static bool drop_option(struct adaptation *work, const char *name)
{
    struct strings options = options_split(work->arena, work->options);
    struct strings kept = {0};
    for (size_t i = 0; i < options.count; i++) {
        const char *option = options.items[i];
        if (name ? strcmp(option, name) != 0 : !option_is_hint(option)) {
            ARENA_PUSH(work->arena, kept, option);
            continue;
        }
        if (option_is_standard_of_c(option))
            work->standard = option;
        else if (!option_is_hint(option))
            arena_fail(work->arena, "the results may be wrong without %.80s", option);
        check_macros_of(work, option);
        note_change(work, arena_printf(work->arena, "dropped %.80s", option));
    }
    if (kept.count < options.count)
        work->options = options_join(work->arena, kept);
    return kept.count < options.count;
}

static const char *options_without(const struct adaptation *work, bool (*is_unwanted)(const char *))
{
    struct strings options = options_split(work->arena, work->options);
    size_t kept = 0;
    for (size_t i = 0; i < options.count; i++) {
        if (!is_unwanted(options.items[i]))
            options.items[kept++] = options.items[i];
    }
    return options_join(work->arena, (struct strings){options.items, kept});
}

static struct tokens preprocess_with(const struct adaptation *work, struct compiler compiler)
{
    return preprocess(work->arena, work->text, options_without(work, option_is_hint), compiler)
        .tokens;
}

struct probing {
    struct compiler compiler;
    const char *extensions; /* the device's */
    const char *prelude;
};

/* A probe repeats the source's pragmas, one on a line, and would be rejected for the same reason.
 */
static const char *ask_without_pragmas(struct arena *arena, const char *probe, void *context)
{
    const struct probing *probing = context;
    struct arena_text text = {0};
    arena_add(arena, &text, probing->prelude);
    for (const char *end; (end = strchr(probe, '\n')); probe = end + 1) {
        const char *line = arena_copy(arena, probe, (size_t)(end + 1 - probe));
        if (line[0] != '#' || !extension_missing_in(arena, line + 1, probing->extensions))
            arena_add(arena, &text, line);
    }
    return probing->compiler.kernels_of(arena, arena_string(&text), probing->compiler.context);
}

static void assume_defined(const struct adaptation *work, struct probing *probing, const char *name)
{
    probing->prelude = arena_printf(work->arena, "%s#ifndef %s\n#define %s 1\n#endif\n",
                                    probing->prelude, name, name);
}

/*
 * Code that needs a type builds only where there is one. So an #else for devices without it has
 * never run, and is not what the program means: the branches are taken as if it were there.
 */
static struct tokens code_as_meant(const struct adaptation *work, struct probing *probing,
                                   struct strings *missing)
{
    for (size_t known = 0;;) {
        struct tokens code = preprocess_with(work, (struct compiler){ask_without_pragmas, probing});
        const char *prelude = probing->prelude;
        extensions_add_missing(work->arena, code, probing->extensions, missing);
        for (; known < missing->count; known++) {
            if (extension_adds_type(missing->items[known]))
                assume_defined(work, probing, missing->items[known]);
        }
        if (probing->prelude == prelude)
            return code;
    }
}

/*
 * Either answer to such a test can be wrong. A vendor's extension may stand for its hardware, and
 * "#ifndef M_PI" may put a float in a double's place. So what remains must not depend on it.
 */
static void check_doubtful_macros(const struct adaptation *work, struct probing probing,
                                  struct pruning pruning, struct tokens kept)
{
    struct arena *arena = work->arena;
    struct strings macros =
        extensions_doubtful_macros(arena, tokens_as_written(work), pruning.missing);
    if (macros.count == 0)
        return;
    for (size_t i = 0; i < macros.count; i++)
        assume_defined(work, &probing, macros.items[i]);
    struct tokens other = extensions_prune(
        &pruning, preprocess_with(work, (struct compiler){ask_without_pragmas, &probing}));
    if (strcmp(tokens_spelled(arena, kept), tokens_spelled(arena, other)) != 0)
        arena_fail(arena, "its code depends on whether %.60s%s is defined", macros.items[0],
                   macros.count > 1 ? " or another such macro" : "");
}

/* The compiler would number only the uses that remain, and each copy of a macro's argument. */
static void check_has_no_counter(struct arena *arena, struct tokens code)
{
    for (size_t at = 0; at < code.count; at++) {
        if (strstr(code.items[at].text, "__COUNTER__"))
            arena_fail(arena, "line %u uses __COUNTER__", code.items[at].presumed_line);
    }
}

static bool put_kernel_first(struct tokens declaration)
{
    bool follows_attribute = false;
    for (size_t i = 0; i < declaration.count && !tokens_have(declaration, i, "{"); i++) {
        follows_attribute |= tokens_have(declaration, i, "__attribute__");
        if (follows_attribute && word_is_among(declaration.items[i].text, " kernel __kernel ")) {
            struct token keyword = declaration.items[i];
            keyword.presumed_line = declaration.items[0].presumed_line;
            memmove(declaration.items + 1, declaration.items, i * sizeof keyword);
            declaration.items[0] = keyword;
            return true;
        }
    }
    return false;
}

static bool move_attributes(struct arena *arena, struct tokens code)
{
    struct declarations declarations = declarations_of(arena, code);
    bool has_moved = false;
    for (size_t i = 0; i < declarations.count; i++)
        has_moved |= put_kernel_first(declarations.items[i].tokens);
    return has_moved;
}

static bool change_source(struct adaptation *work, const char *extensions)
{
    struct strings missing = {0};
    struct probing probing = {work->compiler, extensions, ""};
    struct tokens code = code_as_meant(work, &probing, &missing);
    const struct pruning fresh = {work->arena, extensions, missing,
                                  .literals_are_floats =
                                      option_makes_literals_floats(work->options)};
    struct pruning pruning = fresh;
    code = extensions_prune(&pruning, code);
    check_doubtful_macros(work, probing, fresh, code);
    work->omissions = pruning.omissions;
    for (size_t i = 0; i < missing.count; i++)
        note_change(work, arena_printf(work->arena, "left out what needs %s", missing.items[i]));
    bool has_moved = move_attributes(work->arena, code);
    if (has_moved)
        note_change(work, "put \"kernel\" before its attributes");
    if (!has_moved && missing.count == 0)
        return false;
    check_has_no_counter(work->arena, code);
    if (work->standard)
        standard_check_same_meaning(work->arena, code);
    work->source = layout_of(work->arena, code, LAYOUT_NUMBERED);
    /* The macros have been expanded, and must not be again. */
    work->options = options_without(work, option_is_for_preprocessor);
    return true;
}

bool adaptation_advance(struct adaptation *work, const struct failed_build *failure)
{
    if (work->text && work->changes.count == 0)
        check_is_no_probe(work);
    struct lack lack = build_find_lack(failure);
    if (lack.kind == LACK_STANDARD || lack.kind == LACK_OPTION) {
        /* A changed source has been checked under the standard that it had then. */
        return !(work->source && lack.kind == LACK_STANDARD) &&
               drop_option(work,
                           arena_copy(work->arena, lack.name.start, (size_t)lack.name.length));
    }
    if (failure->options_were_refused)
        return drop_option(work, NULL);
    if (work->text && !work->source && failure->extensions &&
        change_source(work, failure->extensions))
        return true;
    /* Some compilers give no reason for an option that they do not know. */
    return log_first_error(failure->log).length == 0 && drop_option(work, NULL);
}

void adaptation_confirm(struct adaptation *work)
{
    if (work->standard && work->text && !work->source)
        standard_check_same_meaning(work->arena, preprocess_with(work, work->compiler));
}

bool adaptation_may_help(const struct failed_build *failure)
{
    static const char *const signs[] = {"'kernel'", "'__kernel'", "attribute", "pragma"};
    enum lack_kind lack = build_find_lack(failure).kind;
    struct excerpt error = log_first_error(failure->log);
    bool may_help = failure->options_were_refused || error.length == 0 || lack == LACK_STANDARD ||
                    lack == LACK_OPTION || lack == LACK_EXTENSION;
    for (size_t i = 0; i < COUNT_OF(signs) && !may_help; i++)
        may_help = memmem(error.start, (size_t)error.length, signs[i], strlen(signs[i])) != NULL;
    return may_help;
}
