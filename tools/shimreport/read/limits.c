#include "shimreport/read/limits.h"

#include "base/base.h"
#include "shimreport/format.h"

static const struct wording {
    const char *records;
    const char *texts;
    const char *loss;
} wordings[] = {
    [TRACE_MODULE] = {"libraries", "paths of libraries", "their names"},
    [TRACE_STACK] = {NULL, "names of Python files and functions", NULL},
    [TRACE_SITE] = {"call sites", NULL, "their places"},
    [TRACE_UNFREED] = {"holders of released memory", NULL, "their holders"},
    [TRACE_FAILURE] = {"kinds of failure", "subjects and logs of failures", "their subjects"},
    [TRACE_MISUSE] = {"misuses", NULL, "their places"},
    [TRACE_BUILD] = {"different builds", "build options",
                     "their sources, so a repeated build among them is not seen"},
    [TRACE_BUILD_TIMES] = {"timed programs", "options and names of timed programs", "their names"},
    [TRACE_KERNEL] = {"kernels", "kernel names", "their names"},
    [TRACE_REPAIR] = {"kinds of repaired or refused launch", "reasons for repairs and refusals",
                      "their sources and sizes"},
    [TRACE_ANSWER] = {"answers to queries", "names in queries", "their subjects"},
    [TRACE_CODE] = {"pieces of source to fold", "sources to fold", NULL},
};

void limit_warn(struct report *report, const struct trace_limit *limit)
{
    struct wording words =
        limit->type < COUNT_OF(wordings) ? wordings[limit->type] : (struct wording){0};
    const char *records =
        words.records ? words.records
                      : pool_printf(report->pool, "records of type %u", (unsigned)limit->type);
    const char *most = format_number(report->pool, limit->most);
    if (limit->outcome == LIMIT_MERGED_TEXTS)
        report_warn(report,
                    "The trace keeps %s of %s. Later ones were merged as \"" TRACE_MERGED_TEXT
                    "\". Totals are right.",
                    format_bytes(report->pool, limit->most), words.texts ? words.texts : "texts");
    else if (limit->outcome == LIMIT_MERGED_RECORDS)
        report_warn(report,
                    "The trace keeps %s %s. Later ones were merged, without %s. Totals are right.",
                    most, records, words.loss ? words.loss : "their details");
    else
        report_warn(report, "The trace keeps %s %s. Later ones are missing.", most, records);
}

void limit_describe_repair(struct repair *repair)
{
    if (g_strcmp0(repair->problem, TRACE_MERGED_TEXT) != 0)
        return;
    repair->problem = "the driver does not take them";
    if (!repair->strategy && !repair->advice)
        repair->advice = "These launches were merged. A shorter run gives the advice for each";
}
