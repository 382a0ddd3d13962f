/*
 * A buffer comes back as a new one with CL_MEM_COPY_HOST_PTR, which needs no queue and no wait, and
 * so is safe in a callback. Meanwhile its record keeps the context alive, as the buffer did.
 *
 * The driver's buffer is released only when its contents are whole on disk, and they are freed
 * there only when the new buffer has them.
 */
#include "opencl/contain/buffers.h"

#include "opencl/contain/readout.h"
#include "opencl/driver/destructors.h"
#include "policy/budget.h"
#include "policy/swap.h"
#include "runtime/locks.h"

static struct swap_extent *save(struct cl_call *call, struct proxy *proxy)
{
    struct swap_extent *extent = swap_allocate(proxy->size);
    void *contents = extent ? swap_open_to_write(extent) : NULL;
    enum readout result = contents ? read_out(call, proxy, contents) : READOUT_FAILED;
    if (result == READOUT_WHOLE) {
        swap_seal(extent);
        swap_close(extent);
        STORE(proxy->suspect->record->disk_bytes, swap_capacity());
        return extent;
    }
    if (result == READOUT_UNFINISHED) {
        proxy_retire(proxy, EXEMPT_UNREADABLE); /* the driver may yet write to the extent */
        return NULL;
    }
    proxy_exempt(proxy, contents ? EXEMPT_UNREADABLE : EXEMPT_NO_ROOM);
    if (extent) {
        swap_close(extent);
        swap_free(extent);
    }
    return NULL;
}

static void count_on_disk(const struct proxy *proxy, int sign)
{
    ADD(proxy->suspect->record->objects, (uint64_t)sign);
    ADD(proxy->suspect->record->bytes, (uint64_t)sign * proxy->size);
}

/* Returns how many references the driver is to be given back, or 0 if it has to stay. */
static uint32_t take_from_ledger(struct cl_call *call, struct proxy *proxy,
                                 struct swap_extent *extent, struct release *release)
{
    if (!proxy_begin_leaving(proxy))
        return 0;
    uint32_t references = proxy->references;
    /* The counts differ after a call that the shim could not record. */
    if (!ledger_holders(proxy->real, &proxy->holders) || proxy->holders.references != references) {
        proxy_retire(proxy, EXEMPT_SHARED);
        proxy_end_move(proxy, PROXY_RESIDENT);
        return 0;
    }
    DRIVER(call, clRetainContext)(proxy->context);
    *release = ledger_detach(proxy->real, &proxy->holders);
    budget_refund(proxy->real);
    proxy->real = NULL;
    proxy->extent = extent;
    count_on_disk(proxy, 1);
    proxy_end_move(proxy, PROXY_ON_DISK);
    return references;
}

bool buffer_contain(struct cl_call *call, struct proxy *proxy, uint64_t last_command)
{
    SCOPED_UNINTERRUPTED;
    if (!proxy_begin_inspection(call, proxy, last_command))
        return false;
    cl_mem buffer = proxy->real;
    struct release release = {0};
    struct swap_extent *extent = save(call, proxy);
    uint32_t references = extent ? take_from_ledger(call, proxy, extent, &release) : 0;
    if (extent && references == 0)
        swap_free(extent);
    proxy_end_inspection(proxy);
    /* A leaked event may keep it on the device even so, and then it must still count there. */
    bool is_watched = destructor_watch_free(call, release);
    for (uint32_t i = 0; i < references + 1; i++)
        DRIVER(call, clReleaseMemObject)(buffer);
    if (is_watched)
        ledger_await_free(release);
    else
        ledger_confirm(release);
    return references > 0;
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
