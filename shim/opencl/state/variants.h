/* The programs that the shim has built for itself. Each belongs to one build of the program's. */
#pragma once

#include "base/text.h"
#include "opencl/driver/call.h"

struct variant {
    struct variant *next; /* of the same build */
    struct variant *next_in_process;
    cl_context context;
    cl_device_id device;
    cl_program handle;
    __typeof__(&clReleaseProgram) release;
    cl_uint context_references; /* how many the driver counts for it */
    struct text key;            /* all that shaped it */
};

/* Takes over a variant on the heap. */
void variants_add(struct variant **list, struct variant *variant);
const struct variant *variants_find(const struct variant *list, cl_device_id device,
                                    const struct text *key);
void variants_free(struct variant *list);
/* How many references to a context are ours, and so not for the program to see. */
cl_uint variants_references(cl_context context);
