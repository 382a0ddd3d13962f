/* Findings about a run that did no work: it found no device, or it launched nothing. */
#include "base/base.h"
#include "shimreport/analyse/outcome.h"
#include "shimreport/format.h"

#define RUN_DOCTOR \
    "shimreport doctor says more, if it runs on the same machine and as the same user."

bool error_is_for_lack_of_a_device(const struct report *report, const struct error *error)
{
    return strcmp(error->api, "opencl") == 0 && work_lacks_a_device(report_work(report)) &&
           !(error->process->work_signs & SIGN_FOUND_DEVICE);
}

static struct finding *add_shortfall(struct report *report, const char *type,
                                     enum severity severity, enum work work, const char *advice)
{
    struct finding *finding = finding_add(report, type, severity, work_title(work), advice);
    FOR_EACH (struct process, process, report->processes) {
        if (report->processes->len > 1 && process_fell_short(process) &&
            process_work(process) == work)
            finding_cite(report, finding, NULL,
                         pool_printf(report->pool,
                                     "This is about %s (pid %u), one of the run's %u processes",
                                     process->program, (unsigned)process->pid,
                                     report->processes->len));
    }
    return finding;
}

static void cite_search(struct report *report, struct finding *finding, const GPtrArray *errors)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct error, error, errors) {
        if (!error_is_for_lack_of_a_device(report, error))
            continue;
        const char *text =
            pool_printf(pool, "%s%s%s failed with %s", error->call, error->subject ? " for " : "",
                        error->subject ? error->subject : "", format_code(pool, error));
        if (error->name && strstr(error->name, "_NOT_FOUND"))
            finding_cite(report, finding, error->stack, text);
        else
            finding_add_consequence(report, finding, error->stack, text);
    }
}

static void find_no_device(struct report *report, enum work work)
{
    const char *advice = work == WORK_NO_PLATFORM
                             ? "Install the GPU's driver, or add an .icd file with the path of its "
                               "library to /etc/OpenCL/vendors. " RUN_DOCTOR
                             : "The driver's kernel module may not be loaded, or the user may not "
                               "open its device node. " RUN_DOCTOR;
    struct finding *finding = add_shortfall(report, "no-device", SEVERITY_FAULT, work, advice);
    finding->is_error = true;
    cite_search(report, finding, report->suppressed_errors);
    cite_search(report, finding, report->errors);
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind == ANSWER_PLATFORMS && answer->subject)
            finding_cite(
                report, finding, NULL,
                pool_printf(report->pool, "It ran with OCL_ICD_VENDORS=%s", answer->subject));
    }
    finding_put_first(report, finding);
}

static void find_no_call(struct report *report)
{
    static const char *const reasons[] = {
        "It may have found no GPU library under the name that it tried, or have chosen the CPU "
        "(OpenCV needs a UMat)",
        "It may have a static CUDA runtime, and have found no usable driver",
        "It may have been unable to write its trace, in which case it said so on stderr",
        "It is not seen if it is static or setuid, or hands its work to a process that it did not "
        "start",
        "If it opens OpenCL with RTLD_DEEPBIND or clears LD_PRELOAD, set "
        "OPENCL_LAYERS=libgpushim.so too",
    };
    struct finding *finding =
        finding_add(report, "no-gpu-call", SEVERITY_FAULT, work_title(WORK_NO_CALL),
                    "LD_DEBUG=files shows the libraries that a program tries to open.");
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        finding_cite(report, finding, NULL, reasons[i]);
}

static void find_no_library(struct report *report)
{
    struct finding *finding =
        add_shortfall(report, "no-library", SEVERITY_FAULT, WORK_NO_LIBRARY, NULL);
    finding->is_error = true;
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind == ANSWER_NO_LIBRARY)
            finding_cite(report, finding, NULL,
                         pool_printf(report->pool, "There is no %s, but there is %s", answer->name,
                                     answer->subject ? answer->subject : "another"));
    }
    finding_put_first(report, finding);
}

static const char *format_limit(struct pool *pool, const char *name, const uint64_t values[3])
{
    if (strstr(name, "MEM_") || strstr(name, "BUFFER_SIZE"))
        return format_bytes(pool, values[0]);
    return values[0] ? format_sizes(pool, values) : "0";
}

static void cite_limit(struct report *report, struct finding *finding, const struct answer *limit)
{
    struct pool *pool = report->pool;
    const char *text = pool_printf(pool, "%s%s%s was %s", limit->name, limit->subject ? " of " : "",
                                   limit->subject ? limit->subject : "",
                                   format_limit(pool, limit->name, limit->told));
    if (limit->cause)
        text = pool_printf(pool, "%s, because of %s. The driver says %s", text,
                           format_influence(pool, limit->cause),
                           format_limit(pool, limit->name, limit->stated));
    finding_cite(report, finding, NULL, text);
}

/* Returns whether a rule or a setting may have held the program back. Changed limits come first,
 * then the kernels' own. */
static bool cite_limits(struct report *report, struct finding *finding)
{
    bool is_changed = false;
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->cause)
            cite_limit(report, finding, answer);
        is_changed |=
            answer->cause && !g_str_has_prefix(answer->cause->value, "report-work-group =");
    }
    for (unsigned kind = ANSWER_KERNEL_LIMIT; kind >= ANSWER_DEVICE_LIMIT; kind--) {
        FOR_EACH (struct answer, answer, report->answers) {
            if (answer->kind == kind && !answer->cause)
                cite_limit(report, finding, answer);
        }
    }
    return is_changed;
}

static void cite_missing_functions(struct report *report, struct finding *finding)
{
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind == ANSWER_NO_FUNCTION)
            finding_cite(report, finding, NULL,
                         pool_printf(report->pool, "dlsym did not find %s", answer->name));
    }
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind == ANSWER_VERSION && answer->subject)
            finding_cite(report, finding, NULL,
                         pool_printf(report->pool, "%s has %s", answer->subject, answer->name));
    }
}

static bool any_process_failed(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process_exit_status(process) > 0)
            return true;
    }
    return false;
}

/* A program that only lists the devices is not at fault, so there must be a sign of giving up. */
static void find_no_launch(struct report *report, enum work work)
{
    struct finding *finding = add_shortfall(report, "nothing-launched", SEVERITY_NOTE, work, NULL);
    bool is_changed = cite_limits(report, finding);
    if (report_work_signs(report) & SIGN_MISSED_FUNCTION)
        cite_missing_functions(report, finding);
    if (is_changed)
        finding->advice = "If the program needs more, run it without that rule or setting.";
    else if (work == WORK_ONLY_READ_LIMITS)
        finding->advice = "If it was meant to launch, compare these with what it needs.";
    else if (work == WORK_MISSED_FUNCTION)
        finding->advice = "If it cannot do without the function, it needs a newer OpenCL library.";
    if (is_changed || any_process_failed(report)) {
        finding->severity = SEVERITY_FAULT;
        finding->is_error = true;
    }
    finding_put_first(report, finding);
}

void find_missing_work(struct report *report)
{
    enum work work = report_work(report);
    bool has_ended = true;
    FOR_EACH (struct process, process, report->processes) {
        /* The launches may be in the part that is lost. */
        if (process->has_lost_records)
            return;
        has_ended &= process->state != PROCESS_RUNNING && !process_fatal_call(process);
    }
    struct finding *cause = findings_first_cause(report);
    if (work == WORK_NO_LIBRARY)
        find_no_library(report);
    else if (work == WORK_NO_CALL)
        find_no_call(report);
    else if (work_lacks_a_device(work))
        find_no_device(report, work);
    else if (work != WORK_DONE && has_ended && !cause)
        find_no_launch(report, work);
    else if (work != WORK_DONE && has_ended && !(report_work_signs(report) & SIGN_LAUNCHED))
        finding_add_sequel(report, cause, NULL, "No kernel ran");
}
