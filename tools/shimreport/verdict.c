#include "shimreport/verdict.h"

unsigned process_exit_status(const struct process *process)
{
    bool has_status = process->ending == ENDING_EXIT || process->ending == ENDING_NO_HANDLERS;
    return has_status ? process->ending_number : 0;
}

bool process_ended_well(const struct process *process)
{
    /* The first release recorded the exit handlers, but no status. */
    if (process->ending == ENDING_UNKNOWN)
        return process->state == PROCESS_EXITED;
    return process->ending != ENDING_SIGNAL && process_exit_status(process) == 0;
}

const struct thread_call *process_fatal_call(const struct process *process)
{
    if (process->state == PROCESS_RUNNING || process_ended_well(process))
        return NULL;
    /* When one thread exits, others may well be inside calls. */
    bool has_exited = process_exit_status(process) > 0;
    FOR_EACH (struct thread_call, call, process->thread_calls) {
        if (has_exited ? call->has_exited : call->is_inside)
            return call;
    }
    return NULL;
}

unsigned report_work_signs(const struct report *report)
{
    unsigned signs = 0;
    FOR_EACH (struct process, process, report->processes)
        signs |= process->work_signs;
    return signs;
}

enum work process_work(const struct process *process)
{
    return work_judge(process->work_signs);
}

bool process_fell_short(const struct process *process)
{
    enum work work = process_work(process);
    if (work == WORK_DONE || process->has_lost_records || process->state == PROCESS_RUNNING)
        return false;
    return work == WORK_NO_LIBRARY || work_lacks_a_device(work) ||
           process_exit_status(process) > 0 ||
           (work == WORK_ONLY_READ_LIMITS && (process->work_signs & SIGN_MADE_PROGRAM));
}

enum work report_work(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process_fell_short(process))
            return process_work(process);
    }
    return work_judge(report_work_signs(report));
}

bool report_is_all_clear(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process->gap || process->state == PROCESS_RUNNING || !process_ended_well(process))
            return false;
    }
    return report_work(report) == WORK_DONE && report->findings->len == 0;
}

const char *report_verdict(const struct report *report)
{
    if (report_is_all_clear(report))
        return "Nothing is wrong: no leak, no failed call and no refused launch";
    return report->findings->len > 0 ? ((const struct finding *)report->findings->pdata[0])->title
                                     : "The run was not seen whole";
}

bool report_has_leaks(const struct report *report)
{
    FOR_EACH (struct site, leak, report->leaks) {
        if (!leak->is_workers_table)
            return true;
    }
    return false;
}

bool report_has_errors(const struct report *report)
{
    FOR_EACH (struct finding, finding, report->findings) {
        if (finding->is_error)
            return true;
    }
    return report->errors->len + report->misuses->len > 0;
}

bool repair_is_unproven(const struct repair *repair)
{
    return repair->strategy && repair->reason;
}

bool repair_is_only_split(const struct repair *repair)
{
    return repair->problem && g_str_has_prefix(repair->problem, TRACE_SPLIT_PROBLEM);
}
