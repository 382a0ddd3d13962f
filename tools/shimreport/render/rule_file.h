/* The rule file that shimreport rules suggest prints. */
#pragma once

#include "shimreport/model.h"

#include <stdio.h>

/* The rules that acted in the run, and then `suggestions`, a list of struct suggestion. */
void render_rule_file(const struct report *report, const GPtrArray *suggestions, FILE *file);
