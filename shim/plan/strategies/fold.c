/* Gets a folded kernel, from a rule or from the tool, and sizes it. */
#include "base/files.h"
#include "clc/layout.h"
#include "plan/strategies.h"
#include "rules/active.h"

static bool is_whole(const char *folded)
{
    size_t length = strlen(folded);
    return length > strlen(FOLD_ENDING) &&
           strcmp(folded + length - strlen(FOLD_ENDING), FOLD_ENDING) == 0;
}

static const char *from_rules(const struct refusal *refusal, const char *code)
{
    const char *heading =
        arena_printf(refusal->arena, FOLD_HEADING, fold_identity(refusal->subject.kernel, code));
    FOR_EACH_RULE (rule, &refusal->subject, RULE_FOLDED) {
        const char *folded =
            file_read_into(refusal->arena, rule_path(refusal->arena, rule, RULE_FOLDED), NULL);
        if (folded && starts_with(folded, heading) && is_whole(folded))
            return folded;
    }
    return NULL;
}

/* The macros have been expanded already, and must not be again. */
static const char *options_without_macros(struct arena *arena, const char *options,
                                          const char **standard)
{
    struct strings all = options_split(arena, options);
    struct strings kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (starts_with(all.items[i], "-cl-std="))
            *standard = all.items[i];
        if (!strchr("DUI", all.items[i][1]) && strcmp(all.items[i], "-Werror") != 0)
            ARENA_PUSH(arena, kept, all.items[i]);
    }
    return options_join(arena, kept);
}

void plan_fold(const struct refusal *refusal, struct tokens preprocessed, struct plan *plan)
{
    struct arena *arena = refusal->arena;
    const char *standard = NULL;
    plan->options = options_without_macros(arena, refusal->options, &standard);
    const char *code = layout_of(arena, preprocessed, LAYOUT_NUMBERED);
    const char *folded = from_rules(refusal, code);
    if (!folded)
        folded = refusal->folder.fold(arena, refusal->subject.kernel, code, standard);
    if (!folded) {
        plan->code_to_fold = code;
        plan->standard = standard;
        return;
    }
    if (starts_with(folded, FOLD_DECLINED))
        arena_fail(arena, "it cannot be folded, as %.*s",
                   (int)(strcspn(folded, "\n") - strlen(FOLD_DECLINED)),
                   folded + strlen(FOLD_DECLINED));
    if (!is_whole(folded))
        arena_fail(arena, FOLD_TOOL " failed, or took too long");

    /* The fewest turns that fit, shared out evenly. */
    const size_t *asked = refusal->shape.local;
    size_t items = group_size(asked);
    size_t most = MIN(refusal->limit, refusal->limits.items[0]);
    if (items > MOST_FOLDED_ITEMS)
        arena_fail(arena, "its groups are too large to fold");
    size_t turns = (items + most - 1) / most;
    memcpy(plan->local, (size_t[]){(items + turns - 1) / turns, 1, 1}, sizeof plan->local);
    plan->keeps_groups = true;
    plan->source = arena_printf(arena,
                                "#define GPUSHIM_X %zu\n#define GPUSHIM_Y %zu\n#define GPUSHIM_Z "
                                "%zu\n#define GPUSHIM_PHYSICAL %zu\n%s",
                                asked[0], asked[1], asked[2], plan->local[0], folded);
}
