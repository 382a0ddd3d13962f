/* For a kernel whose items cooperate. Gets it folded, from a rule or the tool, and sizes it. */
#include "formats/fold.h"
#include "base/files.h"
#include "base/shortages.h"
#include "clc/excerpts.h"
#include "clc/layout.h"
#include "clc/options.h"
#include "plan/folded_format_1.h"
#include "plan/strategy.h"

enum {
    /* No device has larger groups, and each item's turns take private memory. */
    MOST_FOLDED_ITEMS = 8192
};

static bool is_whole(const char *folded)
{
    size_t length = strlen(folded);
    return length > strlen(FOLD_ENDING) &&
           strcmp(folded + length - strlen(FOLD_ENDING), FOLD_ENDING) == 0;
}

static bool serves_launch(const struct plan_context *context, const char *folded)
{
    return context->ndrange.is_even || strstr(folded, FOLD_EVEN_BY_DEFAULT);
}

/* It is the same in every run, so that a folded file still fits. */
static struct tokens lasting_code(struct arena *arena, const void *context)
{
    return tokens_without_random_ending(strategy_preprocess(arena, context).tokens);
}

static char *kept_layout(struct arena *scratch, struct arena *kept, struct tokens tokens,
                         enum layout layout)
{
    const char *code = layout_of(scratch, tokens, layout);
    return arena_copy(kept, code, strlen(code));
}

static void *find_layout(struct arena *scratch, struct arena *kept, const void *context)
{
    return kept_layout(scratch, kept, lasting_code(scratch, context), LAYOUT_NUMBERED);
}

/* An earlier release's trace has the code in this layout, whichever tool folds it. */
static void *find_first_layout(struct arena *scratch, struct arena *kept, const void *context)
{
    return kept_layout(scratch, kept, strategy_preprocess(scratch, context).tokens,
                       LAYOUT_FORMAT_1);
}

static void *find_excerpts(struct arena *scratch, struct arena *kept, const void *context)
{
    return excerpts_of(scratch, kept, lasting_code(scratch, context));
}

/* A file that was folded from this code, in the current format or in the first; or NULL. */
static const char *from_rules(const struct plan_context *context, const char *code, bool is_current,
                              struct plan *plan)
{
    struct arena *arena = context->arena;
    const char *heading =
        arena_printf(arena, FOLD_HEADING, fold_identity(context->subject.kernel, code));
    FOR_EACH_RULE (rule, context->rules, &context->subject, RULE_FOLDED) {
        const char *path = rule_path(arena, rule, RULE_FOLDED);
        const char *folded = file_read_into(arena, path, NULL);
        const char *shortage = folded ? NULL : shortage_name(errno);
        if (shortage)
            *plan = (struct plan){
                .reason = arena_printf(arena, "%s could not be read (%s)", path, shortage),
                .advice = SHORTAGE_ADVICE,
                .may_pass = true};
        if (folded && starts_with(folded, heading) && is_whole(folded) &&
            serves_launch(context, folded) &&
            starts_with(folded + strlen(heading), FOLD_FORMAT) == is_current)
            return folded;
    }
    return NULL;
}

/* A kernel that was folded before any launch asked for it is known by its excerpt. */
static const char *current_from_rules(const struct plan_context *context, const char *excerpt,
                                      struct plan *plan)
{
    const char *folded = from_rules(context, strategy_recall(context, find_layout), true, plan);
    if (!folded)
        folded = from_rules(context, excerpt_without_lines(context->arena, excerpt), true, plan);
    if (!folded)
        folded = from_rules(context, strategy_recall(context, find_first_layout), true, plan);
    return folded;
}

#define FOLD_ELSEWHERE                                                                     \
    "Run shimreport fold on this trace on a workstation, and copy what it writes to this " \
    "machine"
#define IN_ONE_TRIP                                                                \
    ". To fold the program's other kernels in the same trip, make the trace with " \
    "GPUSHIM_KEEP_SOURCES=on"

/* NULL, with the plan's reason set, if there is none to be had here. */
static const char *find_folded(const struct plan_context *context, const char *standard,
                               struct plan *plan)
{
    struct arena *arena = context->arena;
    const char *kernel = context->subject.kernel;
    const char *excerpt = excerpt_for(arena, strategy_recall(context, find_excerpts), kernel);
    bool has_files = rules_last(context->rules, &context->subject, RULE_FOLDED);
    const char *folded = has_files ? current_from_rules(context, excerpt, plan) : NULL;
    if (folded)
        return folded;
    uint64_t start_ns = clock_ns();
    struct fold_answer answer = context->fold(arena, kernel, excerpt, standard);
    if (context->fold_ns)
        *context->fold_ns += clock_ns() - start_ns;
    if (answer.text && (!is_whole(answer.text) || starts_with(answer.text, FOLD_FORMAT)))
        return answer.text;
    folded = answer.text; /* from the tool of an earlier release */
    if (!folded && has_files)
        folded = from_rules(context, strategy_recall(context, find_first_layout), false, plan);
    const char *fault =
        folded ? format_1_fault(arena, strategy_preprocess(arena, context).tokens, kernel, folded)
               : NULL;
    if (folded && !fault)
        return folded;
    if (plan->may_pass)
        return NULL;
    if (fault)
        plan->reason =
            arena_printf(arena, "an earlier release folded it, which may get %s wrong", fault);
    else if (has_files)
        plan->reason = "no folded file of its name fits it, and " FOLD_TOOL " is not at hand";
    else
        plan->reason = FOLD_TOOL " is not at hand";
    plan->advice = context->keeps_sources ? FOLD_ELSEWHERE : FOLD_ELSEWHERE IN_ONE_TRIP;
    if (answer.obstacle)
        *plan = (struct plan){
            .reason = answer.obstacle, .advice = answer.advice, .may_pass = answer.may_pass};
    plan->code_to_fold = strategy_recall(context, find_layout);
    plan->standard = standard;
    return NULL;
}

/* The macros have been expanded already, and must not be again. */
static const char *options_without_macros(struct arena *arena, struct strings all)
{
    struct strings kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!strchr("DUI", all.items[i][1]) && strcmp(all.items[i], "-Werror") != 0)
            ARENA_PUSH(arena, kept, all.items[i]);
    }
    return options_join(arena, kept);
}

/* The size of the group that is last in every dimension. */
static void find_last_group(const struct plan_context *context, size_t last[DIMENSIONS])
{
    for (size_t i = 0; i < DIMENSIONS; i++) {
        size_t rest = context->extent.global[i] % context->ndrange.local[i];
        last[i] = rest > 0 ? rest : context->ndrange.local[i];
    }
}

/* The fewest turns that fit, shared out evenly. */
static size_t physical_items(const struct plan_context *context, const char *folded,
                             size_t smallest_group)
{
    size_t items = group_size(context->ndrange.local);
    size_t most = MIN(context->limit, context->limits.items[0]);
    /* A physical item with no logical one would leave a loop alone, and miss its barriers. */
    if (strstr(folded, FOLD_TEST_OF_ITEMS))
        most = MIN(most, smallest_group);
    if (items > MOST_FOLDED_ITEMS || most == 0)
        arena_fail(context->arena, "its groups are too large to fold");
    size_t coarsening_factor = (items + most - 1) / most;
    return (items + coarsening_factor - 1) / coarsening_factor;
}

static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    (void)context;
    return analysis->is_forced ? analysis->code.is_read
                               : analysis->behaviour.dependence == DEPENDS_ON_PEERS;
}

static void plan_fold(const struct plan_context *context, const struct kernel_analysis *analysis,
                      struct plan *plan)
{
    struct arena *arena = context->arena;
    strategy_check_required_size(context, analysis);
    if (analysis->code.uses_line_numbers)
        preprocess_check_line_numbers(arena, context->compiler);
    struct strings options = options_split(arena, context->options);
    const char *folded = find_folded(context, options_standard(options), plan);
    if (!folded)
        return;
    if (starts_with(folded, FOLD_DECLINED))
        arena_fail(arena, "it cannot be folded, as %.*s",
                   (int)(strcspn(folded, "\n") - strlen(FOLD_DECLINED)),
                   folded + strlen(FOLD_DECLINED));
    if (!is_whole(folded))
        arena_fail(arena, FOLD_TOOL " failed, or took too long");
    if (!serves_launch(context, folded))
        arena_fail(arena, FOLD_TOOL " is of an earlier release, which has no uneven groups");
    const size_t *asked = context->ndrange.local;
    size_t last[DIMENSIONS];
    find_last_group(context, last);
    *plan = (struct plan){.local = {physical_items(context, folded, group_size(last)), 1, 1},
                          .keeps_groups = true,
                          .needs_extent = !context->ndrange.is_even,
                          .options = options_without_macros(arena, options)};
    plan->source = arena_printf(arena, FOLD_SIZES FOLD_MISSING "%s", asked[0], asked[1], asked[2],
                                plan->local[0], asked[0] - last[0], asked[1] - last[1],
                                asked[2] - last[2], folded);
}

const struct strategy strategy_fold = {ANY_EXCESS | UNEVEN_GROUPS, .rebuilds = true,
                                       .applies = applies, .plan = plan_fold};
