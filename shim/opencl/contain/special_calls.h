/* The calls for which it is not enough to put the driver's handle in place of a proxy. */
#pragma once

#include "opencl/contain/contained_call.h"

/* Any of these may be NULL. */
struct special_call {
    /* Before any handle is replaced. It may answer the call. */
    void (*begin)(struct contained_call *contained);
    /* After the driver has taken the call. Returns what the program is to get for `made`. */
    void *(*end)(struct contained_call *contained, void *made);
};

extern const struct special_call special_calls[OPENCL_FUNCTION_COUNT];
