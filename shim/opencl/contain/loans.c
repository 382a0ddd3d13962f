#include "opencl/contain/loans.h"

#include "opencl/contain/buffers.h"
#include "opencl/contain/events.h"

#include <stdlib.h>

/* It has one of the three. */
struct loan_item {
    struct loan_item *next;
    struct proxy *pinned;
    cl_event substitute;
    uint64_t memory[];
};

static void *fail(struct loan *loan, cl_int status)
{
    loan->failure = loan->failure ? loan->failure : status;
    return NULL;
}

static struct loan_item *add_item(struct loan *loan, uint64_t size)
{
    struct loan_item *item = size < SIZE_MAX / 2 ? malloc(sizeof *item + (size_t)size) : NULL;
    if (!item)
        return fail(loan, CL_OUT_OF_HOST_MEMORY);
    *item = (struct loan_item){.next = loan->items};
    return loan->items = item;
}

void *loan_copy(struct loan *loan, const void *original, size_t count, size_t size)
{
    struct loan_item *item = add_item(loan, (uint64_t)count * size);
    return item ? memcpy(item->memory, original, count * size) : NULL;
}

struct proxy *loan_keep(struct loan *loan, struct proxy *proxy)
{
    struct loan_item *item = add_item(loan, 0);
    if (!item)
        proxy_unpin(proxy);
    return item ? item->pinned = proxy : NULL;
}

struct lookup loan_look_up(struct loan *loan, const void *handle, enum trace_kind kind)
{
    struct lookup found = proxy_pin(handle);
    if (found.proxy && !loan_keep(loan, found.proxy))
        return (struct lookup){0};
    if (found.suspect && found.suspect->kind == kind) {
        ADD(found.suspect->record->late_uses, !found.proxy);
        return found;
    }
    if (loan->is_entered)
        cl_call_note_handle(loan->call, handle);
    fail(loan, kind == KIND_EVENT ? CL_INVALID_EVENT : CL_INVALID_MEM_OBJECT);
    return (struct lookup){0};
}

cl_mem loan_buffer(struct loan *loan, struct proxy *proxy)
{
    if (!proxy)
        return NULL;
    struct relief relief = {0};
    cl_int status;
    do
        status = buffer_bring_back(loan->call, proxy);
    while (is_out_of_device_memory(status) && suspects_make_room(loan->call, &relief));
    if (status == CL_SUCCESS)
        return proxy->real;
    if (loan->is_entered && !loan->failure)
        diagnosis_add_cause(&loan->call->diagnosis,
                            "The buffer was contained on disk, and could not be brought back.");
    return fail(loan, status);
}

cl_event loan_substitute(struct loan *loan, const void *handle, cl_command_queue queue)
{
    struct loan_item *item = add_item(loan, 0);
    if (item)
        item->substitute = contained_event_substitute(loan->call, handle, queue);
    return item && item->substitute ? item->substitute : fail(loan, CL_OUT_OF_RESOURCES);
}

static bool has_proxy(cl_uint count, const void *list)
{
    for (cl_uint i = 0; list && i < count; i++) {
        if (is_proxy(((void *const *)list)[i]))
            return true;
    }
    return false;
}

const cl_mem *loan_buffers(struct loan *loan, cl_uint count, const cl_mem *list)
{
    if (!has_proxy(count, list))
        return list;
    cl_mem *copy = loan_copy(loan, list, count, sizeof(cl_mem));
    for (cl_uint i = 0; copy && i < count; i++) {
        if (is_proxy(copy[i]))
            copy[i] = loan_buffer(loan, loan_look_up(loan, copy[i], KIND_BUFFER).proxy);
    }
    return copy;
}

const cl_event *loan_events(struct loan *loan, cl_uint *count, const cl_event *list)
{
    if (!has_proxy(*count, list))
        return list;
    cl_event *copy = loan_copy(loan, list, *count, sizeof(cl_event));
    cl_uint kept = 0;
    for (cl_uint i = 0; copy && i < *count; i++) {
        const struct proxy *proxy =
            is_proxy(copy[i]) ? loan_look_up(loan, copy[i], KIND_EVENT).proxy : NULL;
        if (proxy || !is_proxy(copy[i]))
            copy[kept++] = proxy ? proxy->real : copy[i];
    }
    *count = kept;
    return kept > 0 ? copy : NULL;
}

void loan_visit_buffers(struct loan *loan, void (*visit)(struct proxy *proxy, void *context),
                        void *context)
{
    for (const struct loan_item *item = loan->items; item; item = item->next) {
        if (item->pinned && item->pinned->suspect->kind == KIND_BUFFER)
            visit(item->pinned, context);
    }
}

void loan_end(struct loan *loan)
{
    KEEP_ERRNO;
    for (struct loan_item *item; (item = loan->items);) {
        loan->items = item->next;
        if (item->pinned)
            proxy_unpin(item->pinned);
        if (item->substitute)
            DRIVER(loan->call, clReleaseEvent)(item->substitute);
        free(item);
    }
}
