/* Intel's unified shared memory. Its three sorts are CUDA's: pinned, device and managed. */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "policy/budget.h"

static void *allocated(struct cl_call *call, void *address, enum trace_kind kind, size_t size)
{
    call->is_allocation = true;
    if (address)
        ledger_add(&call->base.origin, (struct new_object){address, kind, .bytes = size});
    return address;
}

void *cl_allocate_host_usm(struct cl_call *call, cl_context context,
                           const cl_mem_properties_intel *properties, size_t size,
                           cl_uint alignment, cl_int *status)
{
    void *address =
        CALL_DRIVER(call, clHostMemAllocINTEL, context, properties, size, alignment, status);
    return allocated(call, address, KIND_HOST, size);
}

void *cl_allocate_shared_usm(struct cl_call *call, cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size,
                             cl_uint alignment, cl_int *status)
{
    void *address = CALL_DRIVER(call, clSharedMemAllocINTEL, context, device, properties, size,
                                alignment, status);
    return allocated(call, address, KIND_MANAGED, size);
}

void *cl_allocate_device_usm(struct cl_call *call, cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size,
                             cl_uint alignment, cl_int *status)
{
    struct reservation reservation = budget_reserve(BUDGET_OPENCL, size, NULL);
    void *address = NULL;
    if (reservation.is_granted)
        address = CALL_DRIVER(call, clDeviceMemAllocINTEL, context, device, properties, size,
                              alignment, status);
    else
        *status = CL_OUT_OF_RESOURCES;
    budget_commit(reservation, address);
    return allocated(call, address, KIND_DEVICE, size);
}

cl_int cl_free_usm(struct cl_call *call, cl_context context, void *address)
{
    budget_refund(address);
    struct release release = ledger_release(&call->base.origin, address, FAMILY_ALLOCATION, NULL);
    return release_settle(release, CALL_DRIVER(call, clMemFreeINTEL, context, address));
}
