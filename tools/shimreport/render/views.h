/* The ways to show a report. */
#pragma once

#include "shimreport/model.h"

#include <jansson.h>
#include <stdio.h>

/* `in_full` lists every entry and frame; otherwise the usual case fits on a screen. */
void render_summary(const struct report *report, FILE *file, bool in_full);
/* The findings alone. `none` is what to say if there are none. */
void render_findings(const struct report *report, FILE *file, const char *none);
void render_json(const struct report *report, FILE *file);
void render_html(const struct report *report, FILE *file);
/* A report of several processes needs its `parts`. */
void render_prometheus(const struct report *report, FILE *file);
/* A screen on stdout. `changed` is what compare_reports() gives for the two. */
void render_watch(const struct report *first, const struct report *now, const GPtrArray *changed);
/* The log of calls, as text and in Chrome's trace format. */
void render_calls(const struct report *report, FILE *file);
void render_chrome_trace(const struct report *report, FILE *file);

/* The text of render_json(), in pieces, without its newline. */
void json_write_report(const struct report *report, json_dump_callback_t write, FILE *file);
json_t *json_of_findings(const struct report *report);
json_t *json_of_histories(const struct report *report);
/* Frees `root`. */
void json_print(json_t *root, FILE *file);
