/*
 * The buffers that a kernel has as arguments, or that a view is part of. The driver keeps its own
 * handle for them, so such a buffer stays on the device.
 */
#pragma once

#include "opencl/contain/proxies.h"

/* `proxy` is pinned, or is NULL for anything else. A view has its parent at 0. */
void bindings_set(const void *holder, cl_uint index, struct proxy *proxy);
void bindings_copy(const void *to, const void *from);
void bindings_forget(const void *holder);
/* Pins the first at `*index` or after it, and moves `*index` past that. NULL at the end. */
struct proxy *bindings_pin_next(const void *holder, cl_uint *index);
