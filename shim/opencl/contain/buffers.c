/*
 * A buffer leaves through a queue of the shim's own, so it waits for none of the program's work.
 * It comes back as a new buffer with CL_MEM_COPY_HOST_PTR, which needs no queue and no wait, and so
 * is safe in a callback. Meanwhile its record keeps the context alive, as the buffer did.
 *
 * The driver's buffer is released only when its contents are whole on disk, and they are freed
 * there only when the new buffer has them.
 */
#include "opencl/contain/buffers.h"

#include "opencl/driver/devices.h"
#include "policy/budget.h"
#include "policy/swap.h"
#include "runtime/locks.h"

#include <stdlib.h>

enum {
    HOST_MEMORY = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    HOST_CANNOT_READ = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    PLAIN_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR |
                  CL_MEM_HOST_READ_ONLY | HOST_CANNOT_READ,
    STAGING_SIZE = 256 * 1024,
};

/* NULL if the context has several. */
static cl_device_id only_device(struct cl_call *call, cl_context context)
{
    size_t count;
    cl_device_id *devices = context_devices(call, context, &count);
    cl_device_id device = devices && count == 1 ? devices[0] : NULL;
    free(devices);
    return device;
}

enum trace_exemption buffer_describe(struct cl_call *call, cl_mem buffer, struct proxy *model)
{
    __typeof__(&clGetMemObjectInfo) ask = DRIVER(call, clGetMemObjectInfo);
    if (ask(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &model->context, NULL) != CL_SUCCESS ||
        ask(buffer, CL_MEM_FLAGS, sizeof model->flags, &model->flags, NULL) != CL_SUCCESS ||
        ask(buffer, CL_MEM_SIZE, sizeof model->size, &model->size, NULL) != CL_SUCCESS ||
        model->size == 0)
        return EXEMPT_UNREADABLE;
    if (model->flags & HOST_MEMORY)
        return EXEMPT_HOST_MEMORY;
    bool is_plain = (model->flags & ~(cl_mem_flags)PLAIN_FLAGS) == 0;
    return is_plain && only_device(call, model->context) ? NOT_EXEMPT : EXEMPT_SHARED;
}

/* The device can copy from a buffer that the host may not read. */
static cl_int read_by_copying(struct cl_call *call, cl_command_queue queue,
                              const struct proxy *proxy, char *to)
{
    cl_int status = CL_OUT_OF_RESOURCES;
    size_t step = MIN(proxy->size, STAGING_SIZE);
    cl_mem staging =
        DRIVER(call, clCreateBuffer)(proxy->context, CL_MEM_READ_WRITE, step, NULL, &status);
    for (size_t done = 0; status == CL_SUCCESS && done < proxy->size; done += step) {
        size_t size = MIN(step, proxy->size - done);
        status = DRIVER(call, clEnqueueCopyBuffer)(queue, proxy->real, staging, done, 0, size, 0,
                                                   NULL, NULL);
        if (status == CL_SUCCESS)
            status = DRIVER(call, clEnqueueReadBuffer)(queue, staging, CL_TRUE, 0, size, to + done,
                                                       0, NULL, NULL);
    }
    if (staging)
        DRIVER(call, clReleaseMemObject)(staging);
    return status;
}

static bool read_contents(struct cl_call *call, const struct proxy *proxy, void *to)
{
    cl_command_queue queue = DRIVER(call, clCreateCommandQueue)(
        proxy->context, only_device(call, proxy->context), 0, NULL);
    if (!queue)
        return false;
    cl_int status = proxy->flags & HOST_CANNOT_READ
                        ? read_by_copying(call, queue, proxy, to)
                        : DRIVER(call, clEnqueueReadBuffer)(queue, proxy->real, CL_TRUE, 0,
                                                            proxy->size, to, 0, NULL, NULL);
    bool is_whole = DRIVER(call, clFinish)(queue) == CL_SUCCESS && status == CL_SUCCESS;
    DRIVER(call, clReleaseCommandQueue)(queue);
    return is_whole;
}

static enum trace_exemption save(struct cl_call *call, struct proxy *proxy)
{
    proxy->extent = swap_allocate(proxy->size);
    if (!proxy->extent)
        return EXEMPT_NO_ROOM;
    void *contents = swap_open_to_write(proxy->extent);
    bool is_saved = contents && read_contents(call, proxy, contents);
    if (is_saved)
        swap_seal(proxy->extent);
    swap_close(proxy->extent);
    if (is_saved)
        return NOT_EXEMPT;
    swap_free(proxy->extent);
    return contents ? EXEMPT_UNREADABLE : EXEMPT_NO_ROOM;
}

static void count_on_disk(const struct proxy *proxy, int sign)
{
    ADD(proxy->suspect->record->objects, (uint64_t)sign);
    ADD(proxy->suspect->record->bytes, (uint64_t)sign * proxy->size);
}

static bool leave_device(struct cl_call *call, struct proxy *proxy)
{
    /* The counts differ after a call that the shim could not record. */
    bool is_followed = ledger_holders(proxy->real, &proxy->holders) &&
                       proxy->holders.references == proxy->references;
    enum trace_exemption why = is_followed ? save(call, proxy) : EXEMPT_SHARED;
    if (why) {
        proxy_exempt(proxy, why);
        return false;
    }
    DRIVER(call, clRetainContext)(proxy->context);
    ledger_detach(proxy->real, &proxy->holders);
    budget_refund(proxy->real);
    for (uint32_t i = 0; i < proxy->references; i++)
        DRIVER(call, clReleaseMemObject)(proxy->real);
    proxy->real = NULL;
    count_on_disk(proxy, 1);
    return true;
}

bool buffer_contain(struct cl_call *call, struct proxy *proxy, uint64_t last_command)
{
    SCOPED_UNINTERRUPTED;
    if (!proxy_begin_leaving(proxy, last_command))
        return false;
    bool has_left = leave_device(call, proxy);
    proxy_end_move(proxy, has_left ? PROXY_ON_DISK : PROXY_RESIDENT);
    return has_left;
}

static void leave_disk(struct proxy *proxy)
{
    swap_free(proxy->extent);
    CL(proxy->suspect->library, clReleaseContext)(proxy->context);
    count_on_disk(proxy, -1);
}

static cl_int make_again(struct cl_call *call, struct proxy *proxy)
{
    /* A signal handler may have interrupted the code that keeps the accounts. */
    bool is_counted = !locks_are_held();
    void *contents = swap_open_to_read(proxy->extent);
    if (!contents)
        return CL_INVALID_MEM_OBJECT;
    struct reservation reservation = is_counted ? budget_reserve(BUDGET_OPENCL, proxy->size, NULL)
                                                : (struct reservation){.is_granted = true};
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (reservation.is_granted)
        proxy->real = DRIVER(call, clCreateBuffer)(
            proxy->context, proxy->flags | CL_MEM_COPY_HOST_PTR, proxy->size, contents, &status);
    budget_commit(reservation, proxy->real);
    swap_close(proxy->extent);
    if (!proxy->real)
        return status;
    for (uint32_t i = 1; i < proxy->holders.references; i++)
        DRIVER(call, clRetainMemObject)(proxy->real);
    if (is_counted)
        ledger_attach((struct new_object){proxy->real, KIND_BUFFER, .bytes = proxy->size},
                      &proxy->holders);
    leave_disk(proxy);
    return CL_SUCCESS;
}

/* A record that is on disk has a reference, except between its last release and its last unpin. */
static bool claim(struct proxy *proxy)
{
    if (!proxy_claim_on_disk(proxy))
        return false;
    if (proxy->holders.references > 0)
        return true;
    proxy_end_move(proxy, PROXY_ON_DISK);
    return false;
}

cl_int buffer_bring_back(struct cl_call *call, struct proxy *proxy)
{
    SCOPED_UNINTERRUPTED;
    if (!claim(proxy))
        return proxy->real ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
    cl_int status = make_again(call, proxy);
    ADD(proxy->suspect->record->late_uses, status == CL_SUCCESS);
    proxy_end_move(proxy, status == CL_SUCCESS ? PROXY_RESIDENT : PROXY_ON_DISK);
    return status;
}

static void end_late_use(struct proxy *proxy, int references)
{
    ADD(proxy->suspect->record->late_uses, 1);
    proxy_count_reference(proxy, references);
    proxy_end_move(proxy, PROXY_ON_DISK);
}

bool buffer_retain_on_disk(struct proxy *proxy, struct trace_site *site)
{
    SCOPED_UNINTERRUPTED;
    if (!claim(proxy))
        return false;
    holders_retain(&proxy->holders, site ? site : proxy->holders.sites[0]);
    end_late_use(proxy, 1);
    return true;
}

bool buffer_release_on_disk(struct proxy *proxy, trace_ref stack)
{
    bool is_last;
    {
        SCOPED_UNINTERRUPTED;
        if (!claim(proxy))
            return false;
        holders_release(&proxy->holders, stack, proxy->size);
        is_last = proxy->holders.references == 0;
        end_late_use(proxy, -1);
    }
    if (is_last)
        leave_disk(proxy); /* this may run the context's callbacks */
    return true;
}
