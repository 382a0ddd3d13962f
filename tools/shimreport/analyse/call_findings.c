/* Findings about calls: those that failed, were repaired, were repeated or were misused. */
#include "base/base.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/analyse/findings.h"
#include "shimreport/words.h"

enum {
    /* A few builds of one source may be for a few contexts. */
    LEAST_REPEATED_BUILDS = 5
};

static const char *say_times(struct pool *pool, uint64_t count)
{
    return count == 1 ? "once" : say_count(pool, count, "time", "times");
}

void find_misuse(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct misuse, misuse, report->misuses) {
        bool is_release = misuse->kind == MISUSE_DOUBLE_RELEASE;
        const char *kind = misuse->site ? trace_kind_name(misuse->site->kind, 1) : "object";
        struct finding *finding = finding_add(
            report, is_release ? "double-release" : "use-after-release", SEVERITY_FAULT,
            pool_printf(pool, "%s %s is %s", strchr("aeio", kind[0]) ? "An" : "A", kind,
                        is_release ? "released more often than it was retained"
                                   : "used after its last release"),
            "It may be freed by then, which can crash the driver or corrupt another object. Keep a "
            "reference for as long as it is used, and release that once.");
        finding_cite(
            report, finding, misuse->stack,
            pool_printf(pool, "Passed to %s %s", misuse->call, say_times(pool, misuse->count)));
        if (misuse->site)
            finding_cite(report, finding, misuse->site->stack,
                         pool_printf(pool, "Made by %s", misuse->site->call));
    }
}

static const struct stack *stack_of_refusal(const struct report *report,
                                            const struct repair *refusal)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->subject == refusal->kernel && refusal_behind(report, error))
            return error->stack;
    }
    return NULL;
}

void find_refusals(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct repair, refusal, report->repairs) {
        if (refusal->strategy)
            continue;
        struct finding *finding = finding_add(
            report, "refused-launch", SEVERITY_FAULT,
            pool_printf(pool, "%s does not run on the GPU: it asks for groups of %s, but %s",
                        refusal->kernel, say_sizes(pool, refusal->requested), refusal->problem),
            refusal->advice ? pool_printf(pool, "%s.", refusal->advice) : NULL);
        finding_cite(
            report, finding, stack_of_refusal(report, refusal),
            pool_printf(pool, "Refused %s. A library such as OpenCV then does the work on the CPU",
                        say_times(pool, refusal->count)));
        if (refusal->reason)
            finding_cite(report, finding, NULL,
                         pool_printf(pool, "Not repaired: %s", refusal->reason));
    }
}

/* The first line of a compiler's log that names an error, or else its first line. */
static const char *log_excerpt(struct pool *pool, const char *log)
{
    const char *start = strstr(log, "error") ? strstr(log, "error") : log;
    while (start > log && start[-1] != '\n')
        start--;
    return pool_printf(pool, "%.*s", (int)SMALLER(strcspn(start, "\n"), 300), start);
}

/* One finding for each call and code, in the order in which they first happened. */
void find_errors(struct report *report)
{
    struct pool *pool = report->pool;
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct error, error, report->errors) {
        if (refusal_behind(report, error))
            continue;
        const char *title = pool_printf(pool, "%s failed. %s", error->call, error->explanation);
        struct finding *finding = g_hash_table_lookup(findings, title);
        if (!finding) {
            /* Programs probe with queries, and mostly cope with the answer. */
            bool is_query = g_str_has_suffix(error->call, "Info");
            finding = finding_add(report, "failed-call", is_query ? SEVERITY_NOTE : SEVERITY_FAULT,
                                  title, error->advice);
            g_hash_table_insert(findings, (char *)title, finding);
        }
        finding_cite(
            report, finding, error->stack,
            pool_printf(pool, "%s%s%s, %s", say_code(pool, error), error->subject ? " for " : "",
                        error->subject ? error->subject : "", say_times(pool, error->count)));
        if (error->detail && *error->detail)
            finding_cite(report, finding, NULL, log_excerpt(pool, error->detail));
    }
}

void find_repairs(struct report *report)
{
    struct pool *pool = report->pool;
    uint64_t launches = 0;
    FOR_EACH (struct repair, repair, report->repairs)
        launches += repair->strategy ? repair->count : 0;
    if (launches == 0)
        return;
    struct finding *finding = finding_add(
        report, "repaired-launch", SEVERITY_NOTE,
        pool_printf(pool, "%s ran on the GPU only because the shim made the work-groups fit",
                    say_count(pool, launches, "launch", "launches")),
        "Keep the shim loaded. Without it the driver refuses them.");
    FOR_EACH (struct repair, repair, report->repairs) {
        if (repair->strategy)
            finding_cite(report, finding, NULL,
                         pool_printf(pool, "%s asks for groups of %s, but %s", repair->kernel,
                                     say_sizes(pool, repair->requested), repair->problem));
    }
}

void find_repeated_builds(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct build, build, report->builds) {
        if (build->count < LEAST_REPEATED_BUILDS)
            continue;
        bool always_fails = build->failures == build->count;
        struct finding *finding = finding_add(
            report, "repeated-build", SEVERITY_WASTE,
            pool_printf(pool, "The same program is compiled %s%s", say_times(pool, build->count),
                        always_fails ? ", and fails every time" : ""),
            always_fails ? "Correct it, or stop retrying."
                         : "Build it once, and keep the program and its kernels.");
        finding_cite(report, finding, build->stack, pool_printf(pool, "By %s", build->call));
    }
}
