/*
 * Findings about how each process ended. They say only what is known: without a parent to tell, a
 * process that ran no exit handlers may as well have been a Go program as have crashed.
 *
 * What a process still held when it was cut short is no leak of its own, so it is listed under the
 * finding that says why the process ended.
 */
#include "base/base.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/analyse/outcome.h"
#include "shimreport/format.h"

#include <signal.h>

static const double least_stuck_seconds = 1;

/* Processes that ended alike share a finding. */
static struct finding *finding_titled(struct report *report, const char *type,
                                      enum severity severity, const char *title, const char *advice)
{
    FOR_EACH (struct finding, finding, report->findings) {
        if (finding->title == title)
            return finding;
    }
    return finding_add(report, type, severity, title, advice);
}

static const char *name_of(const struct report *report, const struct process *process)
{
    return report->processes->len > 1
               ? pool_printf(report->pool, "A process of %s", process->program)
               : "The process";
}

static void cite_call(struct report *report, struct finding *finding, const struct process *process,
                      const struct thread_call *call)
{
    struct pool *pool = report->pool;
    const char *text = call->is_inside
                           ? pool_printf(pool, "Thread %u is inside %s", call->thread, call->call)
                           : pool_printf(pool, "Its last GPU call was %s", call->call);
    if (call->is_inside && process->state != PROCESS_RUNNING)
        text = pool_printf(pool, "Thread %u was inside %s", call->thread, call->call);
    finding_cite(report, finding, call->stack,
                 report->processes->len > 1 ? pool_printf(pool, "%s (pid %u)", text, process->pid)
                                            : text);
}

/* The calls in progress, or else the last that was made. */
static void cite_calls(struct report *report, struct finding *finding,
                       const struct process *process)
{
    guint before = finding->evidence->len;
    FOR_EACH (struct thread_call, call, process->thread_calls) {
        if (call->is_inside)
            cite_call(report, finding, process, call);
    }
    if (finding->evidence->len == before && process->thread_calls->len > 0)
        cite_call(report, finding, process, process->thread_calls->pdata[0]);
}

/* A signal that a process brings on itself, rather than one that it is sent. */
static bool is_crash(const struct process *process)
{
    static const unsigned signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; process->ending == ENDING_SIGNAL && i < COUNT_OF(signals); i++) {
        if (process->ending_number == signals[i])
            return true;
    }
    return false;
}

static bool gave_no_memory(const struct error *error)
{
    static const char *const words[] = {"CreateBuffer", "CreateImage", "Alloc", "alloc"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(error->call, words[i]))
            return true;
    }
    return false;
}

static struct finding *finding_of_failed_allocation(const struct report *report,
                                                    const struct process *process)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->process == process && !error->is_recovered && gave_no_memory(error))
            return findings_citing(report, error->stack);
    }
    return NULL;
}

/* A crash is to be expected of a released handle, or of a program that goes on after failures. */
static struct finding *reason_for_crash(const struct report *report, const struct process *process,
                                        const struct thread_call *call)
{
    FOR_EACH (struct misuse, misuse, report->misuses) {
        if (misuse->call == call->call && misuse->stack == call->stack)
            return findings_citing(report, misuse->stack);
    }
    FOR_EACH (struct error, error, report->errors) {
        if (error->process == process && error->follows && !error->follows->is_recovered)
            return findings_citing(report, error->follows->stack);
    }
    return finding_of_failed_allocation(report, process);
}

static struct finding *find_death_in_call(struct report *report, const struct process *process,
                                          const struct thread_call *call)
{
    struct pool *pool = report->pool;
    bool is_own_fault = is_crash(process) || process->ending != ENDING_SIGNAL;
    const char *title = pool_printf(
        pool, "%s %s inside %s", name_of(report, process),
        process->ending == ENDING_UNKNOWN ? "died" : format_ending(pool, process), call->call);
    struct finding *finding = is_own_fault ? reason_for_crash(report, process, call) : NULL;
    if (finding) {
        finding_add_sequel(report, finding, call->stack, title);
        return finding;
    }
    const char *advice = "The call may have been stuck, or only busy.";
    if (process->ending == ENDING_UNKNOWN)
        advice = "A trace does not show what ended its process. Under shimreport run it names the "
                 "signal.";
    else if (is_own_fault)
        advice = "Check the call's arguments. If they are right, the fault is the driver's or "
                 "another thread's.";
    finding = finding_titled(report, "died-in-call", SEVERITY_FAULT, title, advice);
    finding->is_error = is_own_fault;
    cite_calls(report, finding, process);
    finding_put_first(report, finding);
    return finding;
}

static struct finding *find_running(struct report *report, const struct process *process)
{
    const struct thread_call *longest = NULL;
    FOR_EACH (struct thread_call, call, process->thread_calls)
        longest = call->seconds >= least_stuck_seconds ? call : longest;
    struct pool *pool = report->pool;
    const char *name = name_of(report, process);
    struct finding *finding =
        longest
            ? finding_add(report, "stuck-in-call", SEVERITY_FAULT,
                          pool_printf(pool, "%s may be stuck: it has been inside %s for %s", name,
                                      longest->call, format_duration(pool, longest->seconds)),
                          "A long kernel or build looks the same, so read the trace again later. A "
                          "wait never ends if a kernel loops, or if a user event is never set.")
            : finding_titled(
                  report, "still-running", SEVERITY_NOTE,
                  pool_printf(pool, "%s is still running, so this is only the run so far", name),
                  NULL);
    cite_calls(report, finding, process);
    if (longest)
        finding_put_first(report, finding);
    return longest ? finding : NULL;
}

/* A program that fails or aborts after a fault has most likely done so over that. */
static struct finding *find_bad_end(struct report *report, const struct process *process,
                                    struct finding *cause)
{
    struct pool *pool = report->pool;
    const char *title =
        pool_printf(pool, "%s %s", name_of(report, process), format_ending(pool, process));
    bool has_exited = process_exit_status(process) > 0;
    struct finding *allocation =
        is_crash(process) ? finding_of_failed_allocation(report, process) : NULL;
    cause = allocation ? allocation : cause;
    if (cause && (has_exited || is_crash(process))) {
        finding_add_sequel(report, cause, NULL, title);
        return cause;
    }
    struct finding *finding;
    if (has_exited)
        finding = finding_titled(report, "exit-status", SEVERITY_NOTE, title, NULL);
    else if (process->ending == ENDING_SIGNAL)
        finding = finding_titled(report, "died", is_crash(process) ? SEVERITY_FAULT : SEVERITY_NOTE,
                                 pool_printf(pool, "%s, outside any GPU call", title), NULL);
    else
        finding =
            finding_titled(report, "unknown-ending", SEVERITY_NOTE, title,
                           "A signal, an exec and the normal end of a Go program all look like "
                           "this. shimreport run records how its own command ends.");
    cite_calls(report, finding, process);
    if (finding->severity == SEVERITY_NOTE)
        finding_put_first(report, finding);
    /* A program that chose to exit has had its chance to release things. */
    return has_exited ? NULL : finding;
}

/* Any failure was fatal to a program that then did no work. */
static bool had_fatal_error(const struct report *report, const struct process *process)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->process == process &&
            (error_is_fatal(error) || (!error->is_recovered && process_work(process) != WORK_DONE)))
            return true;
    }
    return false;
}

/* Returns the finding that says why the process was cut short, if it was. */
static struct finding *find_ending(struct report *report, const struct process *process,
                                   struct finding *cause)
{
    if (process->state == PROCESS_RUNNING)
        return find_running(report, process);
    if (process_fatal_call(process))
        return find_death_in_call(report, process, process_fatal_call(process));
    /* A trace that has lost records may have lost that of its ending. */
    if (process->has_lost_records && process->ending == ENDING_UNKNOWN)
        return NULL;
    if (!process_ended_well(process))
        return find_bad_end(report, process, cause);
    return had_fatal_error(report, process) ? cause : NULL;
}

static void list_leaks_under(struct report *report, struct finding *cause)
{
    for (guint i = 0; i < report->findings->len; i++) {
        const struct finding *leak = report->findings->pdata[i];
        if (strcmp(leak->type, "leak") != 0)
            continue;
        FOR_EACH (struct evidence, evidence, leak->evidence) {
            if (evidence->is_consequence)
                g_ptr_array_add(cause->evidence, evidence);
            else if (evidence->stack)
                finding_add_sequel(report, cause, evidence->stack,
                                   pool_printf(report->pool, "Still held: %s", evidence->text));
        }
        cause->severity = MIN(cause->severity, leak->severity);
        g_ptr_array_remove_index(report->findings, i--);
    }
}

static bool holds_a_leak(const struct report *report, const struct process *process)
{
    FOR_EACH (struct site, leak, report->leaks) {
        if (leak->last_process == process || (leak->process_count > 1 && process->objects > 0))
            return true;
    }
    return false;
}

void find_endings(struct report *report)
{
    struct finding *cause = findings_first_cause(report);
    struct finding *cut_short = NULL;
    bool has_true_leaks = false;
    FOR_EACH (struct process, process, report->processes) {
        if (process->gap)
            finding_put_first(report,
                              finding_titled(report, "incomplete-trace", SEVERITY_NOTE,
                                             pool_printf(report->pool, "%s was not seen whole: %s",
                                                         name_of(report, process), process->gap),
                                             NULL));
        struct finding *ending = find_ending(report, process, cause);
        if (holds_a_leak(report, process)) {
            has_true_leaks |= !ending;
            cut_short = cut_short ? cut_short : ending;
        }
    }
    if (cut_short && !has_true_leaks)
        list_leaks_under(report, cut_short);
}

void find_lost_trace(struct report *report, const char *name, const char *loss)
{
    const char *title = pool_printf(report->pool, "The run was not seen whole: %s", loss);
    report->partial_trace = pool_string(report->pool, name);
    finding_put_first(report,
                      finding_titled(report, "incomplete-trace", SEVERITY_FAULT, title, NULL));
}

void find_failed_command(struct report *report, const struct process *command)
{
    bool is_explained = process_ended_well(command) || findings_first_cause(report);
    FOR_EACH (struct process, process, report->processes)
        is_explained |= process_exit_status(process) > 0 || process->ending == ENDING_SIGNAL;
    if (!is_explained)
        finding_add(
            report, "exit-status", SEVERITY_NOTE,
            pool_printf(report->pool, "The command %s", format_ending(report->pool, command)),
            "No GPU call shows why. Read the command's own output.");
}
