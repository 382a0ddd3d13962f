/* Which failures are only results of others, and which the program got over. */
#pragma once

#include "shimreport/model.h"

/* Sets `follows` and `is_recovered` in each of the report's errors. */
void causes_trace(struct report *report);
