/* What every OpenCL call gets, whichever function it is. */
#pragma once

#include "base/text.h"
#include "intercept/call.h"
#include "ledger/ledger.h"
#include "ledger/released.h"
#include "opencl/driver/api.h"
#include "record/call_log.h"

struct cl_call {
    struct call base;
    void *real;
    cl_int status;
    uint64_t start_ns; /* 0 unless calls are being logged */

    /* Picked out of the arguments by their types. */
    cl_uint last_count;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    cl_mem memory[2];
    const void *released; /* a handle that looks already released */
    bool is_release;

    /* For the record of a failure; hooks may set them. */
    const char *subject;
    char *detail; /* freed with the call */
    bool is_explained;
    const struct kernel *launched;
};

/* Makes the program's call. `like` is the core function whose type the real one has. */
#define CALL_DRIVER(call, like, ...)                                                      \
    __extension__({                                                                       \
        __typeof__(like(__VA_ARGS__)) driver_result;                                      \
        AS_THE_PROGRAM(&(call)->base,                                                     \
                       driver_result = ((__typeof__(&(like)))(call)->real)(__VA_ARGS__)); \
        driver_result;                                                                    \
    })

/* Makes a call of the shim's own, to the library that the program is calling. */
#define DRIVER(call, name) CL((call)->base.library, name)

/* Reports `released` at once if that is certain, as the driver may well crash on it. */
void cl_call_check_released(struct cl_call *call);
/* Records a failure, or the event that the call made. */
void cl_call_complete(struct cl_call *call);

/* The program has an extension function that we do not wrap, so objects may come unseen. */
extern _Atomic bool cl_has_unseen_objects;
