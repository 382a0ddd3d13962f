/* How a launch is cut into parts of whole groups, which follow each other in the groups' order. */
#pragma once

#include "plan/geometry.h"

struct cut {
    struct launch_extent whole;
    size_t step[DIMENSIONS]; /* the items of a part that is not at an edge */
    size_t count;            /* at least 1 */
};

/* No part has more than one `parts`th of the groups, rounded up. `local` divides the global size.
 */
struct cut cut_of(struct launch_extent whole, const size_t local[DIMENSIONS], size_t parts);
struct launch_extent cut_part(const struct cut *cut, size_t number);
