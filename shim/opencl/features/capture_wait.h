/* Waits for a command, but never for ever. */
#pragma once

#include "opencl/driver/call.h"

enum awaited {
    AWAIT_EARLIER_WORK, /* the program's, which may well wait for the program itself */
    AWAIT_READY_WORK,   /* which should have nothing left to wait for */
};

struct wait_result {
    const char *problem; /* NULL if the command has completed */
    cl_int error;        /* if that is what it ended with */
};

struct wait_result capture_wait(struct cl_call *call, cl_command_queue queue, cl_event event,
                                enum awaited awaited);

/* This thread enters (1) or leaves (-1) an event's callback. */
void capture_count_callbacks(int change);
bool capture_is_in_callback(void);
