/*
 * The findings about the run as a whole. They come after the others, since an earlier fault may be
 * the reason why the run ended as it did. Each way to fall short of a whole run that did its work
 * gives one, so that report_is_all_clear() is never false without a finding that says why.
 */
#pragma once

#include "shimreport/analyse/findings.h"
#include "shimreport/verdict.h"

/* No device, or no launch. */
void find_missing_work(struct report *report);
/* Whether the failure is part of that finding, and so needs none of its own. */
bool error_is_for_lack_of_a_device(const struct report *report, const struct error *error);
/* A process that died, is stuck, is still running, or failed; and a trace with a gap. */
void find_endings(struct report *report);
/* For a run one of whose processes left no trace. `loss` says why, as a clause. */
void find_lost_trace(struct report *report, const char *name, const char *loss);
/* For the command of a run, where it left no trace of its own, as a script does not. */
void find_failed_command(struct report *report, const struct process *command);
