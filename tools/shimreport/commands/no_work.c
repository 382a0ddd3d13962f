#include "shimreport/commands/no_work.h"

#include "shimreport/analyse/outcome.h"
#include "shimreport/commands/endings.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

enum {
    DOCTOR_SECONDS = 10
};

struct process *process_of_command(struct pool *pool, char **command, int pid, int status)
{
    g_autofree char *line = g_strjoinv(" ", command);
    struct trace_ending ending = ending_of_status(status, ENDING_EXIT);
    struct process *process = POOL_NEW(pool, struct process);
    *process = (struct process){
        .path = "",
        .program = pool_string(pool, command[0]),
        .command = pool_string(pool, line),
        .host = pool_string(pool, g_get_host_name()),
        .pid = (uint32_t)pid,
        .state = ending.kind == ENDING_EXIT ? PROCESS_EXITED : PROCESS_STOPPED_SHORT,
        .ending = ending.kind,
        .ending_number = ending.number,
        .work_signs = SIGN_MADE_NO_CALL,
        .thread_calls = pool_list(pool),
        .calls = pool_list(pool),
        .checksums = pool_list(pool),
    };
    return process;
}

struct report *no_work_report(char **command, int pid, int status)
{
    struct report *report = report_new();
    g_ptr_array_add(report->processes, process_of_command(report->pool, command, pid, status));
    find_missing_work(report);
    find_endings(report);
    return report;
}

void no_work_explain_no_trace(void)
{
    struct report *report = no_work_report((char *[]){"", NULL}, 0, 0);
    no_work_ask_doctor(report);
    print_error("if a program did run under the shim and was to leave its trace there, then:");
    render_findings(report, stderr, "");
    report_free(report);
}

static bool ran_here(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (strcmp(process->host, g_get_host_name()) != 0)
            return false;
    }
    return true;
}

static bool had_these_drivers(const struct report *report)
{
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind == ANSWER_PLATFORMS &&
            g_strcmp0(answer->subject, g_getenv("OCL_ICD_VENDORS")) != 0)
            return false;
    }
    return true;
}

/* An OpenCL device is of no use to such a program. */
static bool only_cuda_failed(const struct report *report)
{
    FOR_EACH (struct error, error, report->errors) {
        if (strcmp(error->api, "cuda") != 0)
            return false;
    }
    return report->errors->len > 0;
}

void no_work_ask_doctor(struct report *report)
{
    struct finding *finding = report->findings->len > 0 ? report->findings->pdata[0] : NULL;
    if (!finding || finding->severity != SEVERITY_FAULT || report_work(report) == WORK_DONE ||
        (report_work_signs(report) & SIGN_FOUND_DEVICE) || !ran_here(report) ||
        !had_these_drivers(report))
        return;
    struct pool *pool = report->pool;
    g_autoptr(GString) rules = g_string_new(NULL);
    struct checkup checkup = {.pool = pool,
                              .timeout_seconds = DOCTOR_SECONDS,
                              .device_folder = "/dev",
                              .facts = pool_list(pool),
                              .problems = pool_list(pool),
                              .rules = rules,
                              .runs_no_kernel = true,
                              .skips_opencl = only_cuda_failed(report)};
    checkup_examine(&checkup);
    if (checkup.device_count > 0)
        checkup_problem(&checkup, "It finds a device now, as this user and in this environment.");
    FOR_EACH (struct problem, problem, checkup.problems)
        finding_cite(report, finding, NULL,
                     pool_printf(pool, "shimreport doctor: %s%s%s", problem->text,
                                 problem->command ? " Run: " : "", problem->command ?: ""));
}
