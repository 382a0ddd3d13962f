/* The start and the end of every OpenCL call. wrappers.c has what lies between. */
#pragma once

#include "opencl/driver/call.h"
#include "policy/active_rules.h"

/*
 * False if the call is to pass straight through to `call->real`: it is the driver's own, or memory
 * has run out. `return_address` is the wrapper's.
 */
bool cl_call_enter(struct cl_call *call, double ticket, void *return_address);
/* Records the call's failure, or the event that it made. */
void cl_call_leave(struct cl_call *call);
/* All of that but call_leave(), for a caller that has more to do in between. */
void cl_call_record(struct cl_call *call);
/*
 * Holds a call that enqueues while a launch is being split on its queue, and makes it fail if one
 * was left half done there. `id` may be NO_ROW.
 */
RARE void cl_call_share_turn(struct cl_call *call, int id);

static inline void cl_call_await_turn(struct cl_call *call, int id)
{
    if (rules_mention(RULE_SPLIT))
        cl_call_share_turn(call, id);
}
