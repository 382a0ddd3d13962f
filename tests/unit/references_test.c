/* One object that very many sites hold. Cost is counted in comparisons of stacks, not in time. */
#include "ledger/references.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <criterion/criterion.h>

enum {
    SITES = 10000,
    /* A retain and its release search four times, and log2(SITES) is 13. */
    MOST_COMPARISONS = 100,
};

size_t real_shared_depth(trace_ref first, trace_ref second) __asm__("__real_stacks_shared_depth");
size_t counted_shared_depth(trace_ref first,
                            trace_ref second) __asm__("__wrap_stacks_shared_depth");

static _Thread_local size_t comparisons;

size_t counted_shared_depth(trace_ref first, trace_ref second)
{
    comparisons++;
    return real_shared_depth(first, second);
}

/* A call at `line`, in a function that was called from a line of its own for each number. */
static trace_ref stack_at(uint64_t number, uint64_t line)
{
    struct {
        struct trace_record head;
        struct trace_frame frames[3];
    } model = {{TRACE_STACK, sizeof model, 0},
               {{FRAME_GENERATED, 0, line},
                {FRAME_GENERATED, 0, number % 100},
                {FRAME_GENERATED, 0, number / 100}}};
    return ((struct trace_record *)trace_intern(&model.head, sizeof model, NULL))->ref;
}

static struct trace_site *site_at(uint64_t number)
{
    struct trace_site model = {TRACE_HEAD(TRACE_SITE, trace_site), .stack = stack_at(number, 1)};
    return trace_intern(&model.head, sizeof model, NULL);
}

Test(references, each_release_finds_its_retain_in_logarithmic_time)
{
    static struct later_site *spare;
    settings.trace = "off";
    struct references references = {.oldest = site_at(0), .count = 1};
    for (uint64_t number = 1; number < SITES; number++)
        cr_assert_eq(references_add(&references, site_at(number), &spare), site_at(number));
    for (uint64_t turn = 0; turn < SITES; turn++) {
        uint64_t number = turn * 7919 % SITES; /* each once, as 7919 is prime */
        cr_assert_eq(references_remove(&references, stack_at(number, 2), &spare), site_at(number));
    }
    cr_expect_eq(references.count, 0);
    cr_expect_geq(comparisons, SITES);
    cr_expect_leq(comparisons / SITES, MOST_COMPARISONS, "%zu each", comparisons / SITES);
}

/* A release that is nearest to the site of `number`. */
static void expect_match(struct references *references, uint64_t number, struct later_site **spare)
{
    cr_assert_eq(references_remove(references, stack_at(number, 2), spare), site_at(number));
}

Test(references, a_pair_from_one_place_does_not_depend_on_the_other_holders)
{
    static struct later_site *spare;
    settings.trace = "off";
    struct references references = {.oldest = site_at(0), .count = 1};
    for (uint64_t number = 2; number < SITES; number += 2)
        references_add(&references, site_at(number), &spare);
    for (size_t round = 0; round < 20; round++) {
        comparisons = 0;
        references_add(&references, site_at(4321), &spare);
        expect_match(&references, 4321, &spare);
    }
    cr_expect_leq(comparisons, 14, "%zu", comparisons);
}

Test(references, a_change_that_was_cut_short_loses_no_site)
{
    static struct later_site *spare;
    settings.trace = "off";
    struct references references = {.oldest = site_at(0), .count = 1};
    for (uint64_t number = 1; number < 100; number++)
        references_add(&references, site_at(number), &spare);
    for (uint64_t number = 100; number-- > 0;) {
        references.by_stack = NULL;
        expect_match(&references, number, &spare);
    }
    cr_expect_eq(references.count, 0);
}
