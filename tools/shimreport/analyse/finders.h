/* The functions that each look for one family of findings. A new one needs a row in finders.c. */
#pragma once

#include "shimreport/analyse/findings.h"

/* Runs them all, and sorts what they find. */
void findings_collect(struct report *report);

void find_misuse(struct report *report);
void find_unfollowed_calls(struct report *report);
void find_unrepaired_launches(struct report *report);
void find_oversize_launches(struct report *report);
void find_errors(struct report *report);
void find_wrong_results(struct report *report);
void find_repairs(struct report *report);
void find_workarounds(struct report *report);
void find_cpu_devices(struct report *report);
void find_repeated_builds(struct report *report);

void find_growing_leaks(struct report *report);
/* NULL unless one growing site holds most of a device's memory. */
struct finding *finding_of_leak_that_fills_the_device(const struct report *report);
void find_unfreed_memory(struct report *report);
void find_hidden_growth(struct report *report);
void find_other_leaks(struct report *report);

/* emulation_findings.c */
void find_emulations(struct report *report);

/* containment.c */
void find_containment(struct report *report);
