/* The device queries that a rule can answer, as in "device-info = CL_DEVICE_LOCAL_MEM_SIZE=16384".
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* NULL for a query that is not in the table. */
const char *device_query_name(uint32_t query);
void device_query_check(struct arena *arena, struct strings assignments);
/* If one of the assignments is to this query, makes `answer` its value and returns true. */
bool device_query_override(const struct strings *assignments, uint32_t query, struct text *answer);
