/* Follows a rule that says how a kernel's group size is compiled into it. */
#include "clc/options.h"
#include "plan/strategy.h"

struct recipe {
    struct arena *arena;
    const struct section *rule;
    struct strings options;
};

/* Where the options define a macro. It must be there exactly once, as a number. */
static const char **definition_of(const struct recipe *recipe, const char *macro)
{
    const char **found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < recipe->options.count; i++) {
        const char *option = recipe->options.items[i];
        if (option_value(option, macro))
            found = &recipe->options.items[i];
        count += option_value(option, macro) ||
                 (starts_with(option, "-U") && strcmp(option + 2, macro) == 0);
    }
    if (!found || count != 1 || rule_number(option_value(*found, macro)) == 0)
        arena_fail(recipe->arena, "the rule [%s] expects one -D %s=N among its build options",
                   recipe->rule->name, macro);
    return found;
}

/* What the rule's "set" makes of a macro, or NULL if it does not name it. */
static const char *formula_for(const struct recipe *recipe, const char *macro)
{
    struct strings set = recipe->rule->values[RULE_SET];
    for (size_t i = 0; i < set.count; i++) {
        if (starts_with(set.items[i], macro) && set.items[i][strlen(macro)] == '=')
            return set.items[i] + strlen(macro) + 1;
    }
    return NULL;
}

static struct range range_of(const struct recipe *recipe, const struct plan_context *context,
                             size_t dimension, bool keeps_groups)
{
    struct strings sizes = recipe->rule->values[RULE_GROUP_SIZE];
    const char *size = dimension < sizes.count ? sizes.items[dimension] : "1";
    size_t asked = context->ndrange.local[dimension];
    bool is_fixed = rule_number(size) > 0;
    if (asked != rule_number(is_fixed ? size : option_value(*definition_of(recipe, size), size)))
        arena_fail(recipe->arena, "its group size is not the one that the rule [%s] describes",
                   recipe->rule->name);
    const char *least = rule_value(recipe->rule, RULE_MIN_SIZE);
    const char *formula = formula_for(recipe, size);
    bool must_divide = !keeps_groups || (formula && same_word(formula, "unchanged"));
    return (struct range){
        .least = is_fixed ? asked : rule_number(least ? least : "1"),
        .most = MIN(asked, context->limits.items[dimension]),
        .divides = must_divide ? asked : 0,
    };
}

static void define(const struct recipe *recipe, const char *macro, size_t value)
{
    *definition_of(recipe, macro) = arena_printf(recipe->arena, "-D%s=%zu", macro, value);
}

static size_t power_of_two_below(size_t size)
{
    size_t power = 1;
    while (2 * power < size)
        power *= 2;
    return power;
}

static void define_macros(const struct recipe *recipe, const size_t local[DIMENSIONS])
{
    struct strings sizes = recipe->rule->values[RULE_GROUP_SIZE];
    for (size_t i = 0; i < sizes.count; i++) {
        if (rule_number(sizes.items[i]) == 0 && !formula_for(recipe, sizes.items[i]))
            define(recipe, sizes.items[i], local[i]);
    }
    struct strings set = recipe->rule->values[RULE_SET];
    for (size_t i = 0; i < set.count; i++) {
        size_t length = strcspn(set.items[i], "=");
        const char *macro = arena_copy(recipe->arena, set.items[i], length);
        const char *formula = set.items[i] + length + 1;
        if (same_word(formula, "pow2-below-x"))
            define(recipe, macro, power_of_two_below(local[0]));
        else if (!same_word(formula, "unchanged"))
            define(recipe, macro, local[ascii_lower(formula[0]) - 'x']);
    }
}

static bool run_starts_at(struct tokens tokens, size_t at, struct tokens run)
{
    size_t same = 0;
    while (same < run.count && tokens_have(tokens, at + same, run.items[same].text))
        same++;
    return same == run.count && same > 0;
}

/* By tokens, like the fingerprint, so that a rule holds for every layout of its source. */
static const char *replace_tokens(const struct recipe *recipe, const char *source, const char *old,
                                  const char *new)
{
    struct tokens tokens = tokens_of_source(recipe->arena, source);
    struct tokens run = tokens_of(recipe->arena, old);
    struct arena_text result = {0};
    size_t copied = 0;
    for (size_t at = 0; at < tokens.count; at++) {
        if (!run_starts_at(tokens, at, run))
            continue;
        arena_append(recipe->arena, &result, source + copied, tokens.items[at].start - copied);
        arena_add(recipe->arena, &result, new);
        at += run.count - 1;
        copied = tokens.items[at].end;
    }
    if (copied == 0)
        arena_fail(recipe->arena, "the rule [%s] replaces \"%.60s\", which is not in its source",
                   recipe->rule->name, old);
    arena_add(recipe->arena, &result, source + copied);
    return arena_string(&result);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* A built-in rule vouches only for the source that its fingerprint was taken from. */
static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    (void)analysis;
    const struct section *rule = rules_last(context->rules, &context->subject, RULE_GROUP_SIZE);
    return rule && !(context->source_was_edited && rule_is_built_in(rule));
}

static void plan_rebuild(const struct plan_context *context, const struct kernel_analysis *analysis,
                         struct plan *plan)
{
    const struct section *rule = rules_last(context->rules, &context->subject, RULE_GROUP_SIZE);
    struct arena *arena = context->arena;
    struct recipe recipe = {arena, rule, options_split(arena, context->options)};
    plan->keeps_groups = same_word(rule_value(rule, RULE_KEEP), "groups");
    if (plan->keeps_groups && context->ndrange.has_offset)
        arena_fail(arena, "the rule [%s] cannot keep its global offset", rule->name);
    struct range ranges[DIMENSIONS];
    for (size_t i = 0; i < DIMENSIONS; i++)
        ranges[i] = range_of(&recipe, context, i, plan->keeps_groups);
    if (!group_fit(ranges, context->limit, plan->local))
        arena_fail(arena, "the rule [%s] needs a larger group than that", rule->name);
    define_macros(&recipe, plan->local);
    plan->options = options_join(arena, recipe.options);
    plan->source = context->source;
    struct strings pairs = rule->values[RULE_REBUILD_REPLACE];
    for (size_t i = 0; i < pairs.count; i += 2) {
        plan->source = replace_tokens(&recipe, plan->source, pairs.items[i], pairs.items[i + 1]);
        if (analysis->code.uses_line_numbers &&
            count_lines(plan->source) != count_lines(context->source))
            arena_fail(arena, "the rule [%s] would change the value of __LINE__", rule->name);
    }
}

const struct strategy strategy_rebuild = {ANY_EXCESS, .rebuilds = true, .applies = applies,
                                          .plan = plan_rebuild};
