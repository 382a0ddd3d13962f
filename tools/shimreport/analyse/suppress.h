/* Leaks and failures that are known and accepted. docs/leaks.md describes the files. */
#pragma once

#include "rules/sections.h"
#include "shimreport/model.h"

extern const struct grammar suppression_grammar;

/* Adds the entries for what OpenCV and pyopencl keep on purpose. */
void suppressions_add_built_in(struct sections *suppressions);
/* Notes what accepts a leak whose growth has been judged, or whose pool it is in. */
void suppress_leak(const struct sections *suppressions, const struct report *report,
                   struct site *leak);
/* The first entry that covers it, or NULL. */
const struct section *suppression_of_error(const struct sections *suppressions,
                                           const struct report *report, const struct error *error);
