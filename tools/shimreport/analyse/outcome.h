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
/* Whether the OpenCL failures are part of that finding, and so need none of their own. */
bool run_lacked_a_device(const struct report *report);
/* A process that died, is stuck, is still running, or failed; and a trace with a gap. */
void find_endings(struct report *report);
/* For a run one of whose processes left no trace. `loss` says why, as a clause. */
void find_lost_trace(struct report *report, const char *name, const char *loss);
