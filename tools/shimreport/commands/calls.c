/* shimreport calls: the log that GPUSHIM_CALLS keeps. */
#include "shimreport/commands/reporting.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

int command_calls(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    const GOptionEntry entries[] = {{"chrome", 0, 0, G_OPTION_ARG_FILENAME, &reporting.output,
                                     "Write a Chrome trace, for Perfetto", "FILE"},
                                    {0}};
    GOptionContext *context = g_option_context_new("[TRACE...]");
    g_option_context_set_summary(
        context, "Prints the last calls of a process that ran with GPUSHIM_CALLS=N.");
    g_option_context_add_main_entries(context, entries, NULL);
    struct report *report = parse_options(context, &count, &arguments)
                                ? reporting_read(&reporting, arguments + 1)
                                : NULL;
    if (!report)
        return STATUS_TROUBLE;
    size_t calls = 0;
    FOR_EACH (struct process, process, report->processes)
        calls += process->calls->len;
    if (calls == 0)
        print_error("the trace has no log of calls. Run the program with GPUSHIM_CALLS=100000.");
    bool is_shown =
        calls > 0 && reporting_write(report, reporting.output,
                                     reporting.output ? render_chrome_trace : render_calls);
    report_free(report);
    return is_shown ? STATUS_FINE : STATUS_TROUBLE;
}
