/*
 * Finds the cause of a failed call, with its figures, and leaves it in `call->diagnosis`. Each
 * function acts only on codes that show that the driver accepted the handles which it asks about.
 */
#pragma once

#include "opencl/state/launch.h"

/* memory.c */
void diagnose_allocation(struct cl_call *call, cl_context context, uint64_t size);
void diagnose_sub_buffer(struct cl_call *call, cl_mem buffer, const cl_buffer_region *region);
void diagnose_image(struct cl_call *call, cl_context context, const cl_image_format *format,
                    const cl_image_desc *shape);
/* For a command that was the first to use some memory, which many drivers allocate only then. */
void diagnose_late_allocation(struct cl_call *call, cl_command_queue queue);
/* Whether the device's limits and the budget leave room for it. */
bool allocation_should_fit(struct cl_call *call, cl_context context, uint64_t size);

/* shared_memory.c */
struct svm_request {
    cl_context context;
    cl_svm_mem_flags flags;
    size_t size;
    cl_uint alignment;
    cl_device_info capabilities_query;
};
/* The driver gives no code, so this may correct the one that the handler has assumed. */
void diagnose_svm(struct cl_call *call, const struct svm_request *asked);
void diagnose_usm(struct cl_call *call, cl_context context, size_t size, cl_uint alignment,
                  bool is_on_host);

/* queues.c */
void diagnose_queue(struct cl_call *call, cl_device_id device, cl_command_queue_properties flags);
void diagnose_queue_list(struct cl_call *call, cl_device_id device,
                         const cl_queue_properties *list);

/* queries.c. `needed` is the size of the answer, or 0 if the driver gives none. */
void diagnose_query(struct cl_call *call, cl_uint query, size_t room, size_t needed);
void diagnose_device_query(struct cl_call *call, cl_device_id device, cl_uint query);

/* builds.c. `options` are those that the driver got. `program` and `devices` may be NULL. */
void diagnose_build(struct cl_call *call, cl_int status, cl_program program,
                    const cl_device_id *devices, const char *options);
bool are_options_refused(cl_int status);

/* launches.c */
void diagnose_launch(const struct launch *launch);
/* For a launch that the driver accepted as it was: its trace_oversize, or 0 if it is legal. */
trace_ref diagnose_accepted_launch(const struct launch *launch);

/* late_failures.c. These are for every such call, since one that succeeds clears the suspects. */
void diagnose_queue_wait(struct cl_call *call, cl_command_queue queue, bool has_waited);
void diagnose_event_wait(struct cl_call *call, cl_uint count, const cl_event *events);
void diagnose_event_query(struct cl_call *call, cl_event event, cl_uint query, const void *answer);
/* Before the program's last release, which is the last chance to see that the event failed. */
void diagnose_event_release(struct cl_call *call, cl_event event);
/* For a wait of the shim's own, right after this launch, that ended with `status`. */
void diagnose_own_wait(const struct launch *launch, cl_int status);
