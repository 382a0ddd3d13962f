/* Makes sure that "where" tells the rows of a report apart. */
#pragma once

#include "shimreport/model.h"

/* Sets `lead` and `place` on the stacks that need it. The lists of the report must be final. */
void distinguish_places(struct report *report);
