#include "runtime/settings.h"
#include "runtime/trace_limits.h"
#include "runtime/trace_writer.h"

#include <criterion/criterion.h>
#include <stdio.h>

static void start(void)
{
    settings.trace = "off";
}

TestSuite(trace_limits, .init = start);

static bool has_reached(enum trace_type type, enum trace_limit_outcome outcome)
{
    for (const struct trace_limit *limit = NULL; (limit = trace_next(TRACE_LIMIT, limit));) {
        if (limit->type == type && limit->outcome == outcome)
            return true;
    }
    return false;
}

static struct trace_site *site_at(trace_ref stack, enum trace_kind kind)
{
    struct trace_site model = {TRACE_HEAD(TRACE_SITE, trace_site), .kind = kind, .stack = stack};
    return trace_intern(&model.head, offsetof(struct trace_site, made), NULL);
}

Test(trace_limits, merged_sites_keep_their_kinds_and_totals)
{
    const trace_ref many = 100000;
    for (trace_ref stack = 1; stack <= many; stack++)
        site_at(stack, KIND_BUFFER)->made++;
    cr_expect_eq(site_at(many, KIND_EVENT)->kind, KIND_EVENT);
    cr_expect_eq(site_at(1, KIND_BUFFER)->stack, 1);
    size_t records = 0;
    uint64_t made = 0;
    for (const struct trace_site *site = NULL; (site = trace_next(TRACE_SITE, site)); records++)
        made += site->made;
    cr_expect_eq(made, many);
    cr_expect_eq(records, 50002);
    cr_expect(has_reached(TRACE_SITE, LIMIT_MERGED_RECORDS));
    cr_expect_not(has_reached(TRACE_SITE, LIMIT_DROPPED_RECORDS));
}

Test(trace_limits, a_merged_repair_stays_proven_unproven_or_refused)
{
    const trace_ref strategies[] = {trace_text("resize"), trace_text("resize"), 0};
    const trace_ref reasons[] = {0, trace_text("a rule forces it"), trace_text("it uses goto")};
    for (trace_ref kernel = 1; kernel <= 20000; kernel++) {
        size_t outcome = kernel % 3;
        struct trace_repair model = {TRACE_HEAD(TRACE_REPAIR, trace_repair), kernel,
                                     .strategy = strategies[outcome], .reason = reasons[outcome]};
        const struct trace_repair *repair =
            trace_intern(&model.head, offsetof(struct trace_repair, used), NULL);
        if (repair->head.type != TRACE_REPAIR || repair->strategy != model.strategy ||
            !repair->reason != !model.reason)
            cr_assert_fail("the outcome of repair %u has changed", kernel);
    }
}

Test(trace_limits, a_type_with_no_row_is_bounded_and_says_so)
{
    const struct trace_counter *last = NULL;
    for (uint32_t kind = 0; kind < 200000; kind++) {
        struct trace_counter model = {TRACE_HEAD(TRACE_COUNTER, trace_counter), .kind = kind};
        last = trace_intern(&model.head, offsetof(struct trace_counter, count), NULL);
    }
    cr_expect_eq(last->head.type, 0);
    cr_expect(has_reached(TRACE_COUNTER, LIMIT_DROPPED_RECORDS));
}

Test(trace_limits, long_logs_crowd_out_neither_names_nor_other_types)
{
    static char log[TRACE_MAX_TEXT];
    trace_ref last = 0;
    for (int i = 0; i < 1000; i++) {
        snprintf(log, sizeof log, "%*d", TRACE_MAX_TEXT - 1, i);
        last = trace_text_of(TRACE_FAILURE, log);
    }
    cr_expect_str_eq(trace_text_at(last), TRACE_MERGED_TEXT);
    cr_expect_lt(last, trace_most_text(TRACE_FAILURE));
    cr_expect(has_reached(TRACE_FAILURE, LIMIT_MERGED_TEXTS));
    cr_expect_str_eq(trace_text_at(trace_text_of(TRACE_FAILURE, "size=1")), "size=1");
    cr_expect_str_eq(trace_text_at(trace_text_of(TRACE_BUILD, log)), log);
}
