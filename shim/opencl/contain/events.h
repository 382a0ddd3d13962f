/* Gives a finished event back to the driver, and answers for it afterwards. */
#pragma once

#include "opencl/contain/proxies.h"

/* Takes over the caller's pin. Returns whether the event is now contained. */
bool event_contain(struct cl_call *call, struct proxy *proxy);

/* The rest take the handle of a contained event. */

/* `site` is where the reference counts; NULL for the event's oldest. */
cl_int contained_event_retain(const void *handle, struct trace_site *site);
/* `stack` may be 0, as for holders_release(). */
cl_int contained_event_release(const void *handle, trace_ref stack);
cl_int contained_event_info(const void *handle, cl_event_info name, size_t size, void *value,
                            size_t *needed);
/*
 * A new, complete user event, for a call that needs a real one in its place. It is in the context
 * of `queue`, or if that is NULL, in the event's own. NULL if there can be none.
 */
cl_event contained_event_substitute(struct cl_call *call, const void *handle,
                                    cl_command_queue queue);
