/* The driver's handles that one call has borrowed in place of the program's proxies. */
#pragma once

#include "opencl/contain/proxies.h"
#include "opencl/contain/suspects.h"

/* It starts out zeroed but for `call` and `is_entered`. */
struct loan {
    struct cl_call *call;
    bool is_entered; /* false for a call that passes through the shim unrecorded */
    cl_int failure;  /* the first reason why the call cannot be made */
    struct relief relief;
    struct loan_item *items;
};

/* Each of these returns NULL on failure, and sets `failure`. */

/* Memory that lasts until the loan ends. */
void *loan_copy(struct loan *loan, const void *original, size_t count, size_t size);
/* Keeps a record pinned until the loan ends. Takes over the pin, and returns the record. */
struct proxy *loan_keep(struct loan *loan, struct proxy *proxy);
/* Looks a proxy up, and keeps its record. It fails if that is released, or of another kind. */
struct lookup loan_look_up(struct loan *loan, const void *handle, enum trace_kind kind);
/* The driver's handle for a buffer that is kept. It is brought back if need be. */
cl_mem loan_buffer(struct loan *loan, struct proxy *proxy);
/* See contained_event_substitute(). It lasts until the loan ends. */
cl_event loan_substitute(struct loan *loan, const void *handle, cl_command_queue queue);

/* Each returns the list itself if it has no proxy, and otherwise a copy. */
const cl_mem *loan_buffers(struct loan *loan, cl_uint count, const cl_mem *list);
/* Contained events are left out, so the count may fall, and the list is NULL if that reaches 0. */
const cl_event *loan_events(struct loan *loan, cl_uint *count, const cl_event *list);

/* Calls `visit` for the record of each buffer that is kept. */
void loan_visit_buffers(struct loan *loan, void (*visit)(struct proxy *proxy, void *context),
                        void *context);
void loan_end(struct loan *loan);

static inline bool is_out_of_device_memory(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY;
}
