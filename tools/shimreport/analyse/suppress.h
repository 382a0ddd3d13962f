/* Leaks and failures that are known and accepted. docs/leaks.md describes the files. */
#pragma once

#include "rules/sections.h"
#include "shimreport/model.h"

extern const struct grammar suppression_grammar;

/* Adds the entries for what OpenCV and pyopencl keep on purpose. */
void suppressions_add_built_in(struct sections *suppressions);
/* The first entry that covers it, or NULL. */
const struct section *suppression_of_site(const struct sections *suppressions,
                                          const struct report *report, const struct site *site);
const struct section *suppression_of_error(const struct sections *suppressions,
                                           const struct report *report, const struct error *error);
bool suppression_is_built_in(const struct section *entry);
