/*
 * The event of a split launch is that of its last part. This keeps the first part's with it, to say
 * when the launch began. Each function takes any event, and treats others as the driver does.
 */
#pragma once

#include "opencl/driver/call.h"

/* Takes over the reference to `first` if it returns true. The record starts with one user. */
bool split_event_add(struct cl_call *call, cl_event event, cl_event first);
/* A user is a reference to the event, or a callback that is still to come. */
void split_event_ref(cl_event event);
void split_event_unref(cl_event event);

/* The event that knows when `event`'s command was queued, submitted and started. */
cl_event split_event_first(cl_event event);
