/* Moves a buffer to disk and back. Each function takes a record that the caller has pinned. */
#pragma once

#include "opencl/contain/proxies.h"

/* Returns whether it has left the device. It must have been idle as of `last_command`. */
bool buffer_contain(struct cl_call *call, struct proxy *proxy, uint64_t last_command);
/* Makes sure that it is on the device. */
cl_int buffer_bring_back(struct cl_call *call, struct proxy *proxy);

/* These two are false, and do nothing, unless it is on disk. */
bool buffer_retain_on_disk(struct proxy *proxy, struct trace_site *site);
bool buffer_release_on_disk(struct proxy *proxy, trace_ref stack);
