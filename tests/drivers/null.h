/*
 * A fake vendor library, with no ICD Loader: it counts references and runs nothing. null_table.c
 * gives every function of the API a plain body, and null.c replaces those that need more.
 *
 * NULLCL_FAIL=1 makes every call fail. NULLCL_PIN=1 makes an event keep its buffer alive, as
 * NVIDIA's driver is reported to. NULLCL_LEAK=N loses N bytes with each buffer.
 * NULLCL_VERSION="OpenCL 1.0" or "OpenCL 1.1" cuts the ICD's table short. NULLCL_DESTRUCTORS=absent
 * empties the slot for destructor callbacks, and =never accepts them without running them.
 */
#pragma once

#include "base/base.h"
#include "formats/opencl_types.h"

enum {
    NULL_KERNEL_LIMIT = 256
};

struct null_object {
    const void *dispatch; /* for the build that runs under the ICD Loader */
    _Atomic int references;
    size_t size;
    cl_mem_object_type type;
    struct null_object *parent; /* retained */
    char *text;                 /* a kernel's name */
    memory_callback on_free;
    void *on_free_data;
};

extern bool null_fails;

void *null_make(void *parent);
cl_int null_retain(void *handle);
cl_int null_release(void *handle);
/* Makes an event, if one is wanted, for a command on `memory`, which may be NULL. */
void null_signal(cl_event *event, cl_mem memory);
