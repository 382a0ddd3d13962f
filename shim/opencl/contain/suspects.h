/* Which objects get a proxy, and when they are contained. */
#pragma once

#include "opencl/driver/call.h"

/* Each takes an object that has just entered the ledger, and returns the program's handle. */
cl_event suspects_adopt_event(struct cl_call *call, cl_event event, cl_command_queue queue);
cl_mem suspects_adopt_buffer(struct cl_call *call, cl_mem buffer, bool has_properties);
/* The program has retained an object that has no proxy. */
void suspects_note_retain(const void *handle);

/* How far one call has come in making room. It starts out zeroed. */
struct relief {
    uint64_t next;     /* for suspect_before() */
    uint64_t until_ns; /* it waits no longer for commands to finish */
    unsigned passes;   /* over all the suspects */
};

/* For a device that is full. Returns whether it is worth trying again. */
bool suspects_make_room(struct cl_call *call, struct relief *relief);
