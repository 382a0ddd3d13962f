/* shimreport [TRACE...] */
#include "shimreport/commands/reporting.h"

int command_report(int count, char **arguments, const char *commands)
{
    SCOPED_REPORTING(reporting);
    GOptionContext *context = g_option_context_new("[TRACE...]");
    g_option_context_set_summary(
        context, "Says what went wrong on the GPU, and on which line. A folder stands for the\n"
                 "traces in it. With no argument, reads the newest trace here.");
    g_option_context_set_description(context, commands);
    reporting_add_options(&reporting, context);
    if (!parse_options(context, &count, &arguments) || !reporting_prepare(&reporting))
        return STATUS_TROUBLE;
    return reporting_run(&reporting, arguments + 1);
}
