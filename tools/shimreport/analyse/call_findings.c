/* Findings about calls: those that failed, were repaired, were repeated or were misused. */
#include "base/base.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/analyse/finders.h"
#include "shimreport/analyse/outcome.h"
#include "shimreport/format.h"

enum {
    /* A few builds of one source may be for a few contexts. */
    LEAST_REPEATED_BUILDS = 5
};

static const char *format_times(struct pool *pool, uint64_t count)
{
    return count == 1 ? "once" : format_count(pool, count, "time", "times");
}

/* One release too many is the cause of every later misuse of that object. */
void find_misuse(struct report *report)
{
    struct pool *pool = report->pool;
    GHashTable *findings = pool_table(pool);
    FOR_EACH (struct misuse, misuse, report->misuses) {
        const char *use =
            pool_printf(pool, "%s %s", misuse->call, format_times(pool, misuse->count));
        struct finding *finding = g_hash_table_lookup(findings, misuse->site);
        if (finding) {
            finding_add_sequel(report, finding, misuse->stack,
                               pool_printf(pool, "Also passed to %s", use));
            continue;
        }
        bool is_release = misuse->kind == MISUSE_DOUBLE_RELEASE;
        const char *kind = misuse->site ? trace_kind_name(misuse->site->kind, 1) : "object";
        finding = finding_add(
            report, is_release ? "double-release" : "use-after-release", SEVERITY_FAULT,
            pool_printf(pool, "%s %s is %s", strchr("aeio", kind[0]) ? "An" : "A", kind,
                        is_release ? "released more often than it was retained"
                                   : "used after its last release"),
            "It may be freed by then, which can crash the driver or corrupt another object. Keep a "
            "reference for as long as it is used, and release that once.");
        finding_cite(report, finding, misuse->stack, pool_printf(pool, "Passed to %s", use));
        if (misuse->site) {
            finding_cite(report, finding, misuse->site->stack,
                         pool_printf(pool, "Made by %s", misuse->site->call));
            g_hash_table_insert(findings, (void *)misuse->site, finding);
        }
    }
}

static const struct stack *stack_of_unrepaired_launch(const struct report *report,
                                                      const struct repair *unrepaired)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->subject == unrepaired->kernel && unrepaired_launch_behind(report, error))
            return error->stack;
    }
    return NULL;
}

/* A rule may have had the launch checked first, and the driver may then have taken it. */
static bool has_failed(const struct report *report, const struct repair *unrepaired)
{
    FOR_EACH (const struct error, error, report->errors) {
        if (error->subject == unrepaired->kernel)
            return true;
    }
    return false;
}

/* The driver got it whole, and may well have run it. */
static void report_unsplit(struct report *report, const struct repair *launch)
{
    struct pool *pool = report->pool;
    finding_add(report, "unsplit-launch", SEVERITY_WASTE,
                pool_printf(pool, "%s was not split as a rule asks, because %s", launch->kernel,
                            launch->reason ? launch->reason : "?"),
                launch->advice ? pool_printf(pool, "%s.", launch->advice) : NULL);
}

void find_unrepaired_launches(struct report *report)
{
    struct pool *pool = report->pool;
    GHashTable *findings = pool_table(pool);
    FOR_EACH (struct repair, unrepaired, report->repairs) {
        if (unrepaired->strategy)
            continue;
        if (repair_is_only_split(unrepaired)) {
            report_unsplit(report, unrepaired);
            continue;
        }
        const char *cause = pool_printf(pool, "%s %s %p", unrepaired->kernel, unrepaired->problem,
                                        (void *)unrepaired->reason);
        struct finding *finding = g_hash_table_lookup(findings, cause);
        if (finding) {
            finding_cite(report, finding, NULL,
                         pool_printf(pool, "Also refused %s with groups of %s",
                                     format_times(pool, unrepaired->count),
                                     format_sizes(pool, unrepaired->requested)));
            continue;
        }
        bool is_refused = has_failed(report, unrepaired);
        finding = finding_add(
            report, "refused-launch", SEVERITY_FAULT,
            pool_printf(pool, "%s %s not run on the GPU: it asks for groups of %s, but %s",
                        unrepaired->kernel, is_refused ? "does" : "may",
                        format_sizes(pool, unrepaired->requested), unrepaired->problem),
            unrepaired->advice ? pool_printf(pool, "%s.", unrepaired->advice) : NULL);
        g_hash_table_insert(findings, (char *)cause, finding);
        finding_cite(
            report, finding, stack_of_unrepaired_launch(report, unrepaired),
            pool_printf(pool,
                        is_refused
                            ? "Refused %s. A library such as OpenCV then does the work on the CPU"
                            : "Launched %s with no error. Some drivers drop such a launch",
                        format_times(pool, unrepaired->count)));
        if (unrepaired->reason)
            finding_cite(report, finding, NULL,
                         pool_printf(pool, "Not repaired: %s", unrepaired->reason));
    }
}

/* The first line of a compiler's log that names an error, or else its first line. */
static const char *log_excerpt(struct pool *pool, const char *log)
{
    const char *start = strstr(log, "error") ? strstr(log, "error") : log;
    while (start > log && start[-1] != '\n')
        start--;
    return pool_printf(pool, "%.*s", (int)MIN(strcspn(start, "\n"), 300), start);
}

/* Programs probe with queries, and mostly cope with the answer. */
static bool is_harmless_query(const struct error *error)
{
    const GPtrArray *calls = error->process->thread_calls;
    const struct thread_call *last = calls->len > 0 ? calls->pdata[0] : NULL;
    if (process_exit_status(error->process) > 0 && last && last->stack == error->stack)
        return false;
    if (strcmp(error->api, "opencl") == 0)
        return g_str_has_suffix(error->call, "Info");
    return g_str_has_suffix(error->call, "GetAttribute") && !error_is_fatal(error);
}

static struct finding *finding_for(struct report *report, GHashTable *findings,
                                   const struct error *error)
{
    const char *title =
        pool_printf(report->pool, "%s failed%s. %s", error->call,
                    error->is_recovered ? ", but the program recovered" : "", error->explanation);
    struct finding *finding = g_hash_table_lookup(findings, title);
    if (finding)
        return finding;
    if (error->is_recovered)
        finding = finding_add(report, "recovered-call", SEVERITY_NOTE, title, NULL);
    else
        finding = finding_add(report, "failed-call",
                              is_harmless_query(error) ? SEVERITY_NOTE : SEVERITY_FAULT, title,
                              error->advice);
    g_hash_table_insert(findings, (char *)title, finding);
    return finding;
}

/* The finding of another type that a failure is only a result of, or NULL. */
static struct finding *finding_behind(const struct report *report, const struct error *error)
{
    bool is_misuse = false;
    FOR_EACH (struct misuse, misuse, report->misuses)
        is_misuse |= misuse->call == error->call && misuse->stack == error->stack;
    if (is_misuse || unrepaired_launch_behind(report, error))
        return findings_citing(report, error->stack);
    return error_is_out_of_memory(error) && !error->is_recovered
               ? finding_of_leak_that_fills_the_device(report)
               : NULL;
}

static void cite_error(struct report *report, GHashTable *findings, const struct error *error)
{
    struct pool *pool = report->pool;
    const struct error *cause = error->follows ? error->follows : error;
    struct finding *behind = finding_behind(report, cause);
    struct finding *finding = behind ? behind : finding_for(report, findings, cause);
    const char *times = format_times(pool, error->count);
    if (behind)
        behind->is_error = true;
    if (behind || error->follows) {
        const char *text = pool_printf(pool, "%s failed %s", error->call, times);
        bool has_figures = !error->follows && error_is_out_of_memory(error);
        finding_add_consequence(report, finding, error->stack,
                                has_figures ? pool_printf(pool, "%s. %.*s", text,
                                                          (int)strlen(error->explanation) - 1,
                                                          error->explanation)
                                            : text);
        return;
    }
    finding_cite(report, finding, error->stack,
                 pool_printf(pool, "%s%s%s, %s", format_code(pool, error),
                             error->subject ? " for " : "", error->subject ? error->subject : "",
                             times));
    if (error->diagnosis) {
        FOR_EACH (struct evidence, clue, error->diagnosis->clues)
            finding_cite(report, finding, clue->stack, clue->text);
    } else if (error->detail && *error->detail)
        finding_cite(report, finding, NULL, log_excerpt(pool, error->detail));
}

/* One finding for each cause: the fatal ones, then the others in the order that they happened. */
void find_errors(struct report *report)
{
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct error, error, report->errors) {
        const struct error *cause = error->follows ? error->follows : error;
        if (error_is_fatal(error) && !finding_behind(report, cause))
            finding_for(report, findings, cause);
    }
    FOR_EACH (struct error, error, report->errors) {
        bool is_told_elsewhere =
            unrepaired_launch_behind(report, error) || error_is_for_lack_of_a_device(report, error);
        if (!is_told_elsewhere)
            cite_error(report, findings, error);
    }
}

static bool uses_cuda(const struct report *report)
{
    FOR_EACH (const struct device, device, report->devices) {
        if (g_strcmp0(device->vendor, "CUDA") == 0)
            return true;
    }
    return false;
}

void find_workarounds(struct report *report)
{
    struct pool *pool = report->pool;
    struct counter spilled = report->counters[COUNTER_SPILLED];
    struct counter pitched = report->counters[COUNTER_PITCHED];
    struct counter copies = report->counters[COUNTER_ROW_COPIES];
    if (spilled.count > 0)
        finding_add(
            report, "spilled", SEVERITY_WASTE,
            pool_printf(pool,
                        "The device ran out of memory, so %s (%s in all) went to system memory",
                        format_count(pool, spilled.count, "allocation", "allocations"),
                        format_bytes(pool, spilled.amount)),
            pool_printf(
                pool,
                "Kernels reach that memory much more slowly. The peak below shows who held the "
                "device's.%s",
                uses_cuda(report) ? " If the program frees a cache and tries again when it is "
                                    "refused, set GPUSHIM_SPILL_WHEN=retried."
                                  : ""));
    if (pitched.count + copies.count == 0)
        return;
    struct finding *finding = finding_add(
        report, "unsupported-call", SEVERITY_NOTE,
        pool_printf(pool,
                    "This driver answers \"operation not supported\" to %s, as some versions of "
                    "ZLUDA do, so the shim did the work another way",
                    pitched.count > 0
                        ? "pitched allocations (cudaMallocPitch, which OpenCV's GpuMat uses)"
                        : "2D copies"),
        "Keep the shim loaded. Without it those calls fail.");
    if (pitched.count > 0)
        finding_cite(report, finding, NULL,
                     pool_printf(pool, "%s served with aligned linear memory",
                                 format_count(pool, pitched.count, "allocation", "allocations")));
    if (copies.count > 0)
        finding_cite(report, finding, NULL,
                     pool_printf(pool, "%s made row by row",
                                 format_count(pool, copies.count, "2D copy", "2D copies")));
}

void find_cpu_devices(struct report *report)
{
    FOR_EACH (struct device, device, report->devices) {
        if (device->is_cpu)
            finding_add(
                report, "cpu-device", SEVERITY_NOTE,
                pool_printf(report->pool, "The device \"%s\" is a CPU, not a GPU", device->name),
                "If there is a GPU, shimreport doctor says why it was not found.");
    }
}

static void find_unproven_repairs(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct repair, repair, report->repairs) {
        if (!repair_is_unproven(repair))
            continue;
        struct finding *finding =
            finding_add(report, "forced-repair", SEVERITY_WASTE,
                        pool_printf(pool, "The results of %s may be wrong. Unproven: %s",
                                    repair->kernel, repair->reason),
                        "Compare its results with those of a device that needs no repair.");
        finding_cite(report, finding, NULL,
                     pool_printf(pool, "%s asks for groups of %s, but %s. Repaired: %s, at %s, %s",
                                 repair->kernel, format_sizes(pool, repair->requested),
                                 repair->problem, repair->strategy,
                                 format_sizes(pool, repair->used),
                                 format_times(pool, repair->count)));
    }
}

/* A split launch is reported as the work of its rule. */
static bool was_made_to_fit(const struct repair *repair)
{
    return repair->strategy && !repair_is_unproven(repair) && !repair_is_only_split(repair);
}

void find_repairs(struct report *report)
{
    struct pool *pool = report->pool;
    uint64_t launches = 0;
    find_unproven_repairs(report);
    FOR_EACH (struct repair, repair, report->repairs)
        launches += was_made_to_fit(repair) ? repair->count : 0;
    if (launches == 0)
        return;
    struct finding *finding = finding_add(
        report, "repaired-launch", SEVERITY_NOTE,
        pool_printf(pool, "%s ran on the GPU only because the shim made the work-groups fit",
                    format_count(pool, launches, "launch", "launches")),
        "Keep the shim loaded. Without it the driver refuses them.");
    FOR_EACH (struct repair, repair, report->repairs) {
        if (was_made_to_fit(repair))
            finding_cite(report, finding, NULL,
                         pool_printf(pool, "%s asks for groups of %s, but %s", repair->kernel,
                                     format_sizes(pool, repair->requested), repair->problem));
    }
}

void find_repeated_builds(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct build, build, report->builds) {
        if (build->count < LEAST_REPEATED_BUILDS || !build->source_hash)
            continue;
        bool always_fails = build->failures == build->count;
        const char *title =
            pool_printf(pool, "The same program is compiled %s%s", format_times(pool, build->count),
                        always_fails ? ", and fails every time" : "");
        struct finding *failure = always_fails ? findings_citing(report, build->stack) : NULL;
        if (failure) {
            finding_add_sequel(report, failure, NULL, title);
            continue;
        }
        struct finding *finding = finding_add(
            report, "repeated-build", SEVERITY_WASTE, title,
            always_fails ? "Correct it, or stop retrying."
                         : "Build it once, and keep the program and its kernels. If you cannot "
                           "change the program, set GPUSHIM_BUILD_CACHE=on.");
        finding_cite(report, finding, build->stack, pool_printf(pool, "By %s", build->call));
    }
}
