/* Mappings and shared virtual memory: objects that are known by their address. */
#include "opencl/api/callbacks.h"
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/driver/overrides.h"
#include "policy/budget.h"
#include "runtime/settings.h"

#include <stdlib.h>

/* A mapping has no bytes of its own. `memory` is NULL for SVM. */
static void *mapped(struct cl_call *call, void *address, cl_mem memory)
{
    if (!address)
        return NULL;
    struct new_object made = {.handle = address, .kind = KIND_MAPPING, .owner = memory};
    struct object_link mapping = ledger_add(&call->base.origin, made);
    if (memory)
        ledger_note_referrer(memory, mapping);
    return address;
}

void *cl_map_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                    cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                    const cl_event *wait_list, cl_event *event, cl_int *status)
{
    void *address = CALL_DRIVER(call, clEnqueueMapBuffer, queue, buffer, blocking, flags, offset,
                                size, wait_count, wait_list, event, status);
    return mapped(call, address, buffer);
}

void *cl_map_image(struct cl_call *call, cl_command_queue queue, cl_mem image, cl_bool blocking,
                   cl_map_flags flags, const size_t *origin, const size_t *region,
                   size_t *row_pitch, size_t *slice_pitch, cl_uint wait_count,
                   const cl_event *wait_list, cl_event *event, cl_int *status)
{
    void *address =
        CALL_DRIVER(call, clEnqueueMapImage, queue, image, blocking, flags, origin, region,
                    row_pitch, slice_pitch, wait_count, wait_list, event, status);
    return mapped(call, address, image);
}

cl_int cl_unmap_memory(struct cl_call *call, cl_command_queue queue, cl_mem memory, void *address,
                       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct release release = ledger_release(&call->base.origin, address, FAMILY_MAPPING, memory);
    return release_settle(release, CALL_DRIVER(call, clEnqueueUnmapMemObject, queue, memory,
                                               address, wait_count, wait_list, event));
}

cl_int cl_map_svm(struct cl_call *call, cl_command_queue queue, cl_bool blocking,
                  cl_map_flags flags, void *address, size_t size, cl_uint wait_count,
                  const cl_event *wait_list, cl_event *event)
{
    cl_int status = CALL_DRIVER(call, clEnqueueSVMMap, queue, blocking, flags, address, size,
                                wait_count, wait_list, event);
    if (status == CL_SUCCESS)
        mapped(call, address, NULL);
    return status;
}

cl_int cl_unmap_svm(struct cl_call *call, cl_command_queue queue, void *address, cl_uint wait_count,
                    const cl_event *wait_list, cl_event *event)
{
    struct release release = ledger_release(&call->base.origin, address, FAMILY_MAPPING, NULL);
    return release_settle(release, CALL_DRIVER(call, clEnqueueSVMUnmap, queue, address, wait_count,
                                               wait_list, event));
}

void *cl_allocate_svm(struct cl_call *call, cl_context context, cl_svm_mem_flags flags, size_t size,
                      cl_uint alignment)
{
    struct reservation reservation = budget_reserve(BUDGET_OPENCL, size, NULL);
    void *address = reservation.is_granted
                        ? CALL_DRIVER(call, clSVMAlloc, context, flags, size, alignment)
                        : NULL;
    budget_commit(reservation, address);
    if (address)
        ledger_add(&call->base.origin, (struct new_object){address, KIND_SVM, .bytes = size});
    else if (call->real == override_that_fails(ID_clSVMAlloc))
        call->status = CL_INVALID_OPERATION;
    else /* it gives no code; diagnose_svm() looks for a better one */
        call->status = size > 0 ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_INVALID_VALUE;
    return address;
}

void cl_free_svm(struct cl_call *call, cl_context context, void *address)
{
    budget_refund(address);
    ledger_confirm(ledger_release(&call->base.origin, address, FAMILY_ALLOCATION, NULL));
    AS_THE_PROGRAM(&call->base, ((__typeof__(&clSVMFree))call->real)(context, address));
}

cl_int cl_enqueue_free_svm(struct cl_call *call, cl_command_queue queue, cl_uint count,
                           void **addresses, svm_callback callback, void *data, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    /* With a callback, freeing is left to the program, and we see it do so. */
    struct release *releases = addresses && !callback ? calloc(count, sizeof *releases) : NULL;
    for (cl_uint i = 0; releases && i < count; i++) {
        budget_refund(addresses[i]);
        releases[i] = ledger_release(&call->base.origin, addresses[i], FAMILY_ALLOCATION, NULL);
    }
    struct relay *relay = relay_svm_callback(&callback, &data);
    cl_int status = CALL_DRIVER(call, clEnqueueSVMFree, queue, count, addresses, callback, data,
                                wait_count, wait_list, event);
    relay_finish(relay, status == CL_SUCCESS);
    for (cl_uint i = 0; releases && i < count; i++)
        release_settle(releases[i], status);
    free(releases);
    return status;
}
