/* Which sites keep growing, within the window of time that the user chose. */
#pragma once

#include "shimreport/model.h"

/*
 * Returns what to list for a site: the site itself; or, if it grew and was then freed, a copy as it
 * stood before that; or NULL if it holds nothing.
 */
struct site *site_judge_growth(struct report *report, struct site *site);

bool window_is_chosen(const struct report *report);
struct growth_window window_in(const struct report *report, const struct process *process);
/* Says which window was judged, and whether the run has one. It follows the sites. */
void window_describe(struct report *report);
