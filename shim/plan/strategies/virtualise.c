/*
 * For a kernel that reads its ids, but whose items do not cooperate. The program is rebuilt behind
 * a prelude whose macros send those calls to functions of the global id. The program's own text
 * does not change, so it is exact as long as the prelude's names mean nothing else to the program.
 */
#include "clc/builtins.h"
#include "clc/options.h"
#include "plan/strategy.h"

EMBED_TEXT(virtual_ids, "kernels/virtual_ids.cl");

static const char *prelude_of(struct arena *arena)
{
    static const enum builtin changed[] = {BUILTIN_LOCAL_ID, BUILTIN_GROUP_ID};
    struct arena_text prelude = {0};
    arena_add(arena, &prelude, virtual_ids);
    for (size_t kind = 0; kind < COUNT_OF(changed); kind++) {
        struct tokens names = tokens_of(arena, builtin_words(changed[kind]));
        for (const struct token *name = names.items; name < names.items + names.count; name++)
            arena_add(arena, &prelude,
                      arena_printf(arena, "#undef %s\n#define %s gpushim_%s\n", name->text,
                                   name->text, name->text));
    }
    return arena_string(&prelude);
}

static bool mentions(struct tokens tokens, const char *word)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens_have(tokens, i, word))
            return true;
    }
    return false;
}

static bool is_macro_name_at(struct tokens tokens, size_t at)
{
    return word_is_among(tokens_text(tokens, at - 1), " define undef ifdef ifndef defined ") ||
           (tokens_have(tokens, at - 2, "defined") && tokens_have(tokens, at - 1, "("));
}

/* Options come before the prelude, so any of its words matters; the source comes after it. */
static void check_no_clash(struct arena *arena, struct tokens prelude, const char *text,
                           bool comes_first)
{
    struct tokens tokens = tokens_of_source(arena, text);
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = tokens.items[i].text;
        bool is_ours = starts_with(word, "gpushim_") || starts_with(word, "GPUSHIM_");
        bool is_redefined = starts_with(word, "get_") || strstr(word, "work_group_size");
        if ((is_ours || (is_macro_name_at(tokens, i) && (comes_first || is_redefined))) &&
            mentions(prelude, word))
            arena_fail(arena, "it has its own meaning for %s", word);
    }
}

static void *find_prelude(struct arena *scratch, struct arena *kept, const void *data)
{
    const struct plan_context *context = data;
    const char *prelude = prelude_of(scratch);
    struct tokens words = tokens_of(scratch, prelude);
    source_check_size(scratch, context->source);
    check_no_clash(scratch, words,
                   options_as_directives(scratch, options_split(scratch, context->options)), true);
    check_no_clash(scratch, words, context->source, false);
    return arena_copy(kept, prelude, strlen(prelude));
}

static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    (void)context;
    return analysis->is_forced || analysis->behaviour.dependence <= DEPENDS_ON_IDS;
}

static void plan_virtualise(const struct plan_context *context,
                            const struct kernel_analysis *analysis, struct plan *plan)
{
    struct arena *arena = context->arena;
    const size_t *asked = context->ndrange.local;
    const char *prelude = strategy_recall(context, find_prelude);
    strategy_check_required_size(context, analysis);
    if (analysis->code.reused_id)
        arena_fail(arena, "a macro makes a string or another name of %s", analysis->code.reused_id);
    if (analysis->code.uses_line_numbers)
        preprocess_check_line_numbers(arena, context->compiler);
    plan->takes_any_group = true;
    group_divide(context->ndrange.dimensions, context->extent.global, context->limits.items,
                 context->limit, plan->local);
    plan->options = context->options;
    plan->source = context->source;
    plan->prelude = arena_printf(arena,
                                 "#define GPUSHIM_X %zu\n#define GPUSHIM_Y %zu\n"
                                 "#define GPUSHIM_Z %zu\n#define GPUSHIM_IS_EVEN %d\n%s#line 1\n",
                                 asked[0], asked[1], asked[2], context->ndrange.is_even, prelude);
}

const struct strategy strategy_virtualise = {ANY_EXCESS | UNEVEN_GROUPS, .rebuilds = true, .applies = applies,
                                             .plan = plan_virtualise};
