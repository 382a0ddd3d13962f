/* The programs that the shim builds for itself. Each is compiled once, and cached on disk. */
#pragma once

#include "base/arena.h"
#include "opencl/driver/devices.h"

/* Where the shim builds: on one device of one of the program's contexts. */
struct workshop {
    struct cl_call *call;
    cl_context context;
    const struct device *device;
    const char *options;
};

struct variant {
    struct variant *next;
    struct variant *next_in_process;
    cl_context context;
    cl_device_id device;
    cl_program handle;
    cl_uint context_references;
    struct text key;
};

/* Finds the variant in the list or adds it. Fails the arena if it does not build. */
const struct variant *variant_obtain(struct arena *arena, struct variant **list,
                                     const struct workshop *workshop, const char *source);
void variants_release(struct cl_call *call, struct variant *list);
/* How many references to a context are ours, and so not for the program to see. */
cl_uint variants_references(cl_context context);

/* A `kernels_of` for struct compiler, whose context is a workshop. */
const char *workshop_probe(struct arena *arena, const char *probe, void *context);
