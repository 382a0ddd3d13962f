/* What containment did, and what it could do. */
#pragma once

#include "shimreport/model.h"

const char *exemption_id(enum trace_exemption why);
/* Whether some of its objects were contained, or are leaks that were left alone. */
bool site_met_containment(const struct site *site);
/* The words for the report's containment_obstacle, which must be set. */
const char *containment_why_off(const struct report *report);
/* The trace_containment_kind that asks for a site's objects, or 0. */
unsigned site_containment_kind(const struct site *site);
/* Why none of such a site's objects can be contained, or NULL if they can. */
const char *site_why_not_containable(const struct site *site);
