/* The queues whose profiling the shim has switched on, and must hide from the program. */
#pragma once

#include "formats/opencl_types.h"

#include <stdbool.h>

enum {
    MAX_QUEUE_PROPERTIES = 16
};

/* The list that the program gave, with its terminator. Empty if it gave none. */
struct queue_properties {
    size_t count;
    cl_queue_properties items[MAX_QUEUE_PROPERTIES];
};

/* Notes a new queue. `asked` is NULL unless its profiling is ours. */
void queue_made(cl_command_queue handle, const struct queue_properties *asked);
/* If it returns true, it has filled in `asked`. */
bool queue_hides_profiling(cl_command_queue handle, struct queue_properties *asked);
