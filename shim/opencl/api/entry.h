/*
 * How a wrapper learns which library the program is calling. The entry point passes a ticket in a
 * floating-point register, which OpenCL never uses: a stub from stubs.S gives its own address, and
 * an exported symbol the address of its caller.
 */
#pragma once

#include "base/parameters.h"
#include "intercept/routes.h"
#include "opencl/driver/call.h"

extern const struct function opencl_functions[OPENCL_FUNCTION_COUNT];
extern const char opencl_stubs[] __attribute__((visibility("hidden")));
extern library_slot opencl_bindings[OPENCL_FUNCTION_COUNT][BINDINGS]
    __attribute__((visibility("hidden")));

static inline double as_ticket(const void *address)
{
    double ticket = 0;
    memcpy(&ticket, &address, sizeof address);
    return ticket;
}

static inline uintptr_t ticket_address(double ticket)
{
    uintptr_t address;
    memcpy(&address, &ticket, sizeof address);
    return address;
}

/* Which of the function's stubs gave the ticket. BINDINGS or more if none did. */
static inline uintptr_t ticket_stub(double ticket, size_t id)
{
    return (ticket_address(ticket) - (uintptr_t)opencl_stubs - id * STUBS_SIZE) / STUB_SIZE;
}

/* NULL if the library has to be looked for. */
static inline const struct library *ticket_library(double ticket, size_t id)
{
    uintptr_t stub = ticket_stub(ticket, id);
    if (stub < BINDINGS)
        return opencl_bindings[id][stub];
    return call_in_progress.library ? NULL
                                    : route_if_known(&opencl_api, id, ticket_address(ticket));
}

/* False, with only `real` set, if the call is the driver's own. `caller` is the return address. */
bool cl_call_enter(struct cl_call *call, double ticket, size_t id, bool is_release, void *caller);
void cl_call_note_handle(struct cl_call *call, const void *handle);
void cl_call_note_memory(struct cl_call *call, cl_mem memory);
void cl_call_leave(struct cl_call *call);
