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

/*
 * Code that needs an extension builds only where there is one. So an #else for devices without it
 * has never run, and is not what the program means: the branches are taken as if it were there.
 */
static struct tokens code_as_meant(const struct adaptation *work, const char *extensions,
                                   struct strings *missing)
{
    struct probing probing = {work->compiler, extensions, ""};
    struct compiler compiler = {ask_without_pragmas, &probing};
    for (size_t known = 0;;) {
        struct tokens code = preprocess_with(work, compiler);
        extensions_add_missing(work->arena, code, extensions, missing);
        if (missing->count == known)
            return code;
        for (; known < missing->count; known++)
            probing.prelude = arena_printf(work->arena, "%s#define %s 1\n", probing.prelude,
                                           missing->items[known]);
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
    struct tokens code = code_as_meant(work, extensions, &missing);
    struct pruning pruning = {work->arena, extensions, missing,
                              .literals_are_floats = option_makes_literals_floats(work->options)};
    code = extensions_prune(&pruning, code);
    work->omissions = pruning.omissions;
    for (size_t i = 0; i < missing.count; i++)
        note_change(work, arena_printf(work->arena, "left out what needs %s", missing.items[i]));
    bool has_moved = move_attributes(work->arena, code);
    if (has_moved)
        note_change(work, "put \"kernel\" before its attributes");
    if (!has_moved && missing.count == 0)
        return false;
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
