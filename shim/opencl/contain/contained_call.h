/* One call while containment is on, with its parameters by type. */
#pragma once

#include "opencl/contain/loans.h"

enum parameter_type {
    PARAMETER_NONE, /* it ends the list */
    PARAMETER_OTHER,
    PARAMETER_QUEUE,
    PARAMETER_EVENT,
    PARAMETER_MEMORY,
    PARAMETER_EVENTS, /* each list comes just after its count */
    PARAMETER_MEMORIES,
    PARAMETER_IMAGE_DESCRIPTION,
    PARAMETER_NEW_EVENT,
};

struct parameter {
    enum parameter_type type;
    void *address; /* of the wrapper's own variable */
};

/* clang-format off */
#define AS_CONTAINED_PARAMETER(role, type, name) \
    {_Generic(name, cl_command_queue: PARAMETER_QUEUE, cl_event: PARAMETER_EVENT, \
              cl_mem: PARAMETER_MEMORY, const cl_event *: PARAMETER_EVENTS, \
              const cl_mem *: PARAMETER_MEMORIES, const cl_image_desc *: PARAMETER_IMAGE_DESCRIPTION, \
              cl_event *: PARAMETER_NEW_EVENT, default: PARAMETER_OTHER), \
     &name},

/* Whether a row of api.def allocates memory, or takes or gives anything that may have a proxy. */
#define CONCERNS_CONTAINMENT(result, ...) \
    (__builtin_types_compatible_p(result, void *) || __builtin_types_compatible_p(result, cl_mem) \
     FOR_PARAMETERS(OR_MAY_LEAD_TO_A_PROXY, ##__VA_ARGS__))
#define OR_MAY_LEAD_TO_A_PROXY(role, type, name) \
    || _Generic(name, cl_event: 1, cl_event *: 1, const cl_event *: 1, cl_mem: 1, cl_kernel: 1, default: 0)
/* clang-format on */

struct contained_call {
    struct loan loan;
    int id; /* in api.def */
    const struct parameter *parameters;

    cl_command_queue queue;
    cl_event *event;
    struct proxy *subject; /* the record of the event or buffer that the call is about */
    struct contained_relay *relay;
    bool is_answered;
};

/* The variable of a parameter, by its position. */
#define PARAMETER(contained, position, type) (*(type *)(contained)->parameters[position].address)
