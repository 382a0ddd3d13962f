/* The launches that no wait has yet seen finish: the suspects when a queue fails late. */
#pragma once

#include "plan/geometry.h"
#include "record/diagnosis.h"
#include "stack/origin.h"

enum launch_api {
    LAUNCH_BY_OPENCL,
    LAUNCH_BY_CUDA, /* or HIP */
};

struct pending_launch {
    enum launch_api api;
    const void *queue; /* or stream */
    const void *event; /* NULL if it has none */
    const struct trace_kernel *kernel;
    trace_ref oversize; /* its record, if it is over a limit */
    unsigned dimensions;
    size_t global[DIMENSIONS]; /* work-items in OpenCL, blocks in CUDA */
    size_t local[DIMENSIONS];  /* zeros if the driver is to choose */
};

/* Which launches are meant. */
struct launch_scope {
    enum launch_api api;
    enum {
        SCOPE_DEVICE, /* all of the API's */
        SCOPE_QUEUE,
        SCOPE_EVENT,
    } extent;
    const void *handle;
};

void pending_add(struct origin *origin, const struct pending_launch *launch);
/* A wait has succeeded. One for an event also covers what went before it in its queue. */
void pending_complete(struct launch_scope scope);

bool pending_has_event(const void *event);
/* The handle may be given to another event from now on. */
void pending_forget_event(const void *event);

struct blame {
    size_t kernels; /* distinct names, as far as the clues go */
    const char *names[TRACE_MAX_CLUES];
    trace_ref stack; /* of the likeliest launch, whose kernel is the first name */
    const struct trace_oversize *oversize; /* that launch's; may be NULL */
    bool is_repeat; /* there are no names, because a failure has been blamed on them before */
};

/* Names the launches that a failure may be due to, and adds a clue for each, and the lateness. */
struct blame pending_blame(struct launch_scope scope, struct diagnosis **diagnosis);
/* Adds "k was in flight." or "These kernels were in flight: a, b." to the cause. */
void blame_add_names(const struct blame *blame, struct diagnosis **diagnosis);
