/* Creation, retain and release, for every kind of OpenCL object that has a reference count. */
#pragma once

#include "opencl/driver/call.h"

/* Any memory object is given as KIND_BUFFER; the driver is asked what it really is. */
struct object_link object_made(struct cl_call *call, void *handle, enum trace_kind kind);
/* The same for what a call has returned, which may be NULL. Returns `handle`. */
void *object_created(struct cl_call *call, void *handle, enum trace_kind kind);
cl_int object_retain(struct cl_call *call, void *handle, enum trace_kind kind);
cl_int object_release(struct cl_call *call, void *handle, enum trace_kind kind);
/* Completes a release in the ledger, by what the driver said. Returns `status`. */
cl_int release_settle(struct release release, cl_int status);

/* Looks at the answer to a clGet...Info(), which may be a handle. Returns `status`. */
cl_int object_queried(cl_int status, cl_uint name, size_t size, const void *value);
/* Gives an answer of our own to one, as a driver would. */
cl_int answer_with(const struct text *answer, size_t size, void *value, size_t *needed);
