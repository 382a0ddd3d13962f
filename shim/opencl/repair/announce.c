#include "opencl/repair/announce.h"

#include "policy/active_rules.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdio.h>

static void print_line(const struct decision *decision)
{
    char asked[SIZES_TEXT] = "any size";
    char used[SIZES_TEXT];
    char line[900];
    if (decision->key.ndrange.has_local)
        sizes_text(asked, decision->key.ndrange.dimensions, decision->key.ndrange.local);
    if (!decision->strategy)
        snprintf(line, sizeof line, "%.200s asks for groups of %s, but %s. Not repaired: %s. %s.",
                 decision->key.kernel, asked, decision->problem, decision->reason,
                 decision->advice);
    else
        snprintf(line, sizeof line,
                 "%.200s asks for groups of %s, but %s. Repaired: %s, at %s%s%s.",
                 decision->key.kernel, asked, decision->problem, decision->strategy,
                 sizes_text(used, decision->key.ndrange.dimensions, decision->local),
                 decision->reason ? ". Unproven: " : "", decision->reason ? decision->reason : "");
    /* Two formats, so that the cap on one kind of line does not hide the other. */
    if (trace_is_first(line))
        log_line(decision->strategy ? "%s" : "%.900s", line);
}

static struct trace_repair *enter_in_trace(const struct decision *decision)
{
    bool is_repaired = decision->strategy;
    struct trace_repair model = {
        TRACE_HEAD(TRACE_REPAIR, trace_repair),
        .kernel = trace_text_of(TRACE_KERNEL, decision->key.kernel),
        .device = trace_text(decision->device_name),
        .strategy = trace_text(decision->strategy),
        .problem = trace_text_of(TRACE_REPAIR, decision->problem),
        .reason = trace_text_of(TRACE_REPAIR, decision->reason),
        .advice = trace_text_of(TRACE_REPAIR, decision->advice),
        .fingerprint = decision->fingerprint,
        .limit = decision->limit,
    };
    for (unsigned i = 0; i < decision->key.ndrange.dimensions; i++) {
        model.requested[i] = decision->key.ndrange.has_local ? decision->key.ndrange.local[i] : 0;
        model.used[i] = is_repaired ? decision->local[i] : 0;
    }
    return trace_intern(&model.head, offsetof(struct trace_repair, used), NULL);
}

void announce_launch(struct decision *decision)
{
    struct trace_repair *record = decision->record;
    if (!record || record->head.type != TRACE_REPAIR) {
        decision->record = record = enter_in_trace(decision);
        print_line(decision);
    }
    ADD(record->count, 1);
}

void announce_rules(const struct plan_context *context, const struct plan *plan)
{
    const struct subject *subject = &context->subject;
    rules_note_last(subject, RULE_FORCE);
    rules_note_last(subject, RULE_FORBID);
    if (context->parts > 0)
        rules_note_last(subject, RULE_SPLIT);
    if (context->limit == context->user_limit)
        rules_note_group_limit(subject);
    if (plan->strategy && strcmp(plan->strategy, "rebuild") == 0)
        rules_note_last(subject, RULE_GROUP_SIZE);
    if (plan->strategy && strcmp(plan->strategy, "fold") == 0)
        rules_note_last(subject, RULE_FOLDED);
}
