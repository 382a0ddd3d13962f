/* The things worth telling the reader first, each with its evidence and what to do. */
#pragma once

#include "shimreport/model.h"

void findings_collect(struct report *report);

/* For the files that look for each family. Among equal severities, the earlier added comes first.
 */
struct finding *finding_add(struct report *report, const char *type, enum severity severity,
                            const char *title, const char *advice);
void finding_cite(struct report *report, struct finding *finding, const struct stack *stack,
                  const char *text);

void find_misuse(struct report *report);
void find_refusals(struct report *report);
void find_errors(struct report *report);
void find_repairs(struct report *report);
void find_workarounds(struct report *report);
void find_cpu_devices(struct report *report);
void find_repeated_builds(struct report *report);

void find_growing_leaks(struct report *report);
void find_unfreed_memory(struct report *report);
void find_hidden_growth(struct report *report);
void find_other_leaks(struct report *report);
