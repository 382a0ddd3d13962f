#include "opencl/api/entry.h"

library_slot opencl_bindings[OPENCL_FUNCTION_COUNT][BINDINGS];

struct api opencl_api = {.functions = opencl_functions,
                         .count = OPENCL_FUNCTION_COUNT,
                         .stubs = opencl_stubs,
                         .bindings = opencl_bindings};

/* For a program that has a weak reference to a function which nothing else defines. */
static const struct library *no_library(void)
{
    static union {
        struct library library;
        void *room[sizeof(struct library) / sizeof(void *) + OPENCL_FUNCTION_COUNT];
    } empty;
    for (size_t i = 0; i < OPENCL_FUNCTION_COUNT; i++)
        STORE(empty.library.real[i], opencl_functions[i].missing);
    return &empty.library;
}

/* NULL if the call is to pass straight through: it is the driver's own, or memory has run out. */
static const struct library *route_slowly(struct cl_call *call, size_t id, uintptr_t caller)
{
    struct destination to = route_afresh(&opencl_api, id, caller);
    call->real = to.library ? to.library->real[id]
                            : route_definition(opencl_functions[id].call.name, caller, NULL);
    if (!call->real)
        return no_library();
    return to.from_driver ? NULL : to.library;
}

bool cl_call_enter(struct cl_call *call, double ticket, size_t id, bool is_release, void *caller)
{
    *call = (struct cl_call){.is_release = is_release};
    bool is_drivers = call_in_progress.library != NULL;
    const struct library *library = ticket_library(ticket, id);
    if (!library && !(library = route_slowly(call, id, ticket_address(ticket))))
        return false;
    call->real = library->real[id];
    if (is_drivers)
        return false;
    call_enter(&call->base, library, &opencl_functions[id],
               ticket_stub(ticket, id) < BINDINGS ? (uintptr_t)caller : ticket_address(ticket));
    call->start_ns = call_log_begin();
    return true;
}

void cl_call_note_handle(struct cl_call *call, const void *handle)
{
    if (is_released(handle))
        call->released = handle;
}

void cl_call_note_memory(struct cl_call *call, cl_mem memory)
{
    cl_call_note_handle(call, memory);
    call->memory[call->memory[0] != NULL] = memory;
}

void cl_call_leave(struct cl_call *call)
{
    if (call->status != CL_SUCCESS || call->event || call->wait_list || call->start_ns)
        cl_call_complete(call);
    call_leave(&call->base);
}
