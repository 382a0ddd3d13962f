/* What differs between two reports. */
#pragma once

#include "shimreport/model.h"

struct change {
    const struct site *site; /* in the report where it holds more */
    int64_t objects;
    int64_t bytes;
};

/* Adds findings to `into`, and returns the changes in what is held, largest growth first. */
GPtrArray *compare_reports(const struct report *first, const struct report *second,
                           struct report *into);
