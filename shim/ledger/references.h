/* The references that the program has to one object, by the site that took them. */
#pragma once

#include "base/base.h"
#include "ledger/holders.h"

/* It starts as {site, 1}, and is empty when `count` is 0. */
struct references {
    struct trace_site *oldest; /* the object and its bytes count at this site */
    size_t count;              /* of that site's own */
    struct later_site *later;  /* the other sites, in a ring that starts with the oldest of them */
    struct later_site *by_stack; /* the same, as a tree; NULL while that changes */
};

/* `spare` is a list of records to reuse, which keeps retains and releases off the heap. */

/* Returns the site at which it counts, which is the oldest if memory ran out. */
struct trace_site *references_add(struct references *references, struct trace_site *site,
                                  struct later_site **spare);
/* Removes the one whose stack is most like this, or with 0 the oldest, and returns its site. */
struct trace_site *references_remove(struct references *references, trace_ref stack,
                                     struct later_site **spare);
/* Removes them all without looking at any site. */
void references_clear(struct references *references, struct later_site **spare);
/* Fills in the sites and the count of an empty `holders`. */
void references_list(const struct references *references, struct holders *holders);
