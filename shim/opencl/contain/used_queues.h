/*
 * The queues that proxies refer to, by number. An event needs its queue to answer queries, and a
 * buffer needs it to know that no command is still using it. Numbers are never used again.
 */
#pragma once

#include "opencl/driver/call.h"

struct queue_facts {
    cl_command_queue handle; /* NULL once the queue has been let go */
    cl_context context;
    bool is_profiling;
};

/* Each reference keeps the queue alive, up to a point: see the C file. 0 when out of memory. */
uint32_t used_queue_ref(struct cl_call *call, cl_command_queue queue);
/* Takes another reference, and gives the facts, which hold until it is given up. */
struct queue_facts used_queue_borrow(uint32_t number);
void used_queue_return(uint32_t number);
void used_queue_unref(uint32_t number);

/* Notes that a command on a buffer has just been enqueued there. Returns its place in time. */
uint64_t used_queue_note_command(uint32_t number);
/* Whether the commands noted there up to that time have finished. It never waits. */
bool used_queue_has_finished(uint32_t number, uint64_t time);
