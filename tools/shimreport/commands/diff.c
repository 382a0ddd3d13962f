/* shimreport diff: two runs, or two snapshots of one. */
#include "shimreport/analyse/compare.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

static void print_json(const struct report *differences, const GPtrArray *changes)
{
    json_t *list = json_array();
    FOR_EACH (struct change, change, changes)
        json_array_append_new(
            list, json_pack("{ss ss ss sI sI}", "kind", trace_kind_id(change->site->kind), "call",
                            change->site->call, "place",
                            format_place(differences->pool, change->site->stack), "count",
                            (json_int_t)change->objects, "bytes", (json_int_t)change->bytes));
    json_print(json_pack("{si so so}", "schema", 1, "findings", json_of_findings(differences),
                         "changes", list),
               stdout);
}

static void print_differences(const struct report *first, const struct report *second, bool as_json)
{
    struct report *differences = report_new();
    const GPtrArray *changes = compare_reports(first, second, differences);
    if (as_json)
        print_json(differences, changes);
    else
        render_findings(differences, stdout,
                        "They hold the same, with the same failures and build options. To compare "
                        "results too, set GPUSHIM_CHECKSUMS=100000.");
    report_free(differences);
}

int command_diff(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &reporting.as_json, "Print JSON", NULL}, {0}};
    GOptionContext *context = g_option_context_new("FIRST SECOND");
    g_option_context_set_summary(
        context, "Says which sites grew between two traces; a copy of a live trace is a snapshot.\n"
                 "If both were made with GPUSHIM_CHECKSUMS, also names the first result that\n"
                 "differs, and the build options and failures that only one run has.");
    g_option_context_add_main_entries(context, entries, NULL);
    reporting_add_reading_options(&reporting, context);
    if (!parse_options(context, &count, &arguments) || !reporting_prepare(&reporting))
        return STATUS_TROUBLE;
    if (count != 3) {
        print_error("diff needs two traces");
        return STATUS_TROUBLE;
    }
    struct report *first = reporting_read(&reporting, (char *[]){arguments[1], NULL});
    struct report *second =
        first ? reporting_read(&reporting, (char *[]){arguments[2], NULL}) : NULL;
    int status = second ? STATUS_FINE : STATUS_TROUBLE;
    if (second)
        print_differences(first, second, reporting.as_json);
    g_clear_pointer(&first, report_free);
    g_clear_pointer(&second, report_free);
    return status;
}
