/* Judges a report: what is a leak and of which sort, what errors mean, and what matters most. */
#pragma once

#include "rules/sections.h"
#include "shimreport/model.h"

void analyse(struct report *report, const struct sections *suppressions);
