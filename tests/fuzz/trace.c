/* Reads a trace, analyses it, and shows it in every view. */
#include "fuzz/fuzz.h"
#include "shimreport/analyse/analyse.h"
#include "shimreport/analyse/compare.h"
#include "shimreport/read/reader.h"
#include "shimreport/render/views.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    struct report *report = report_new();
    struct trace trace = {.path = "/nowhere/input"};
    if (!trace_parse(report->pool, pool_keep(report->pool, g_memdup2(data, size), g_free), size,
                     &trace)) {
        reader_add(reader_new(report, NULL), &trace);
        analyse(report, &(struct sections){0});
        render_summary(report, nowhere, size & 8);
        render_html(report, nowhere);
        render_prometheus(report, nowhere);
        render_chrome_trace(report, nowhere);
        struct report *differences = report_new();
        compare_reports(report, report, differences);
        report_free(differences);
    }
    report_free(report);
    return 0;
}
