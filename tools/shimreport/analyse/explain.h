/* What an error code means, in plain words, and what to do about it. */
#pragma once

#include "shimreport/model.h"

/* Fills in `explanation`, and `advice` where there is any. */
void explain_error(const struct report *report, struct error *error);
/* The refused launch that this error was the answer to, or NULL. */
const struct repair *unrepaired_launch_behind(const struct report *report,
                                              const struct error *error);

void explain_cuda_error(const struct report *report, struct error *error);
/* Whether `later` is only what one would expect after `earlier`. */
bool error_follows_from(const struct error *later, const struct error *earlier);
/* Whether nothing can work after it, so that it matters more than the failures before it. */
bool error_is_fatal(const struct error *error);
/* Whether the device had no memory left for the call. */
bool error_is_out_of_memory(const struct error *error);
