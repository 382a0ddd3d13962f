/* Ranges of addresses, searched in logarithmic time. */
#pragma once

#include "common/pool.h"

struct span {
    uint64_t start;
    uint64_t end;
    const void *value;
};

GArray *spans_new(struct pool *pool);
void spans_add(GArray *spans, uint64_t start, uint64_t end, const void *value);
/* Must come between adding and finding. Of spans with one start, the last added wins. */
void spans_sort(GArray *spans);
/* The value of the span that holds `address`, or NULL. */
const void *spans_find(const GArray *spans, uint64_t address);
