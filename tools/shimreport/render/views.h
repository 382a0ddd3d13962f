/* The ways to show a report. */
#pragma once

#include "shimreport/model.h"

#include <stdio.h>

/* `in_full` lists every entry and frame; otherwise the usual case fits on a screen. */
void render_summary(const struct report *report, FILE *file, bool in_full);
void render_json(const struct report *report, FILE *file);
