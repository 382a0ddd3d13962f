/* Runs the table of suggesters over a report whose findings are known. */
#pragma once

#include "shimreport/suggest/suggestion.h"

/* A list of struct suggestion, in the report's pool. */
GPtrArray *suggestions_collect(struct report *report);
/* Has the advice of each finding that a rule cures say so. */
void suggestions_advise(struct report *report);
