/* What every OpenCL call gets, whichever function it is. */
#pragma once

#include "base/text.h"
#include "intercept/call.h"
#include "ledger/ledger.h"
#include "ledger/released.h"
#include "opencl/driver/platforms.h"
#include "record/diagnosis.h"
#include "runtime/claims.h"

struct cl_call {
    struct call base;
    wrapper_table wrappers; /* for a call that hands out functions */
    void *real;
    cl_int status;
    uint64_t start_ns; /* 0 unless calls are being logged */
    struct claim turn; /* on its queue: see state/queue_turns.h */

    /* Noted from the arguments, by their roles in api.def. */
    const void *owner; /* the first handle, whose driver a loader passes the call to */
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    cl_mem memory[2];
    const void *released; /* a handle that looks already released */
    bool is_release;

    /* For the record of a failure; handlers may set them. */
    const char *subject;
    char *detail;       /* freed with the call */
    bool is_allocation; /* a size that is refused then means that memory has run out */
    bool is_explained;
    struct diagnosis *diagnosis; /* freed with the call */
    bool is_decided;             /* the launch was repaired, or has a record of why it was not */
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

/* A function of OpenCL 1.0, for a call of the shim's own to the library that the program calls. */
#define DRIVER(call, name)                                                                \
    __extension__({                                                                       \
        _Static_assert((int)VERSION_OF_##name == OPENCL_1_0, #name " needs DRIVER_OF()"); \
        CL((call)->base.binding->library, name);                                          \
    })

/* A later function. It fails with CL_INVALID_OPERATION if the platform of `handle` lacks it. */
#define DRIVER_OF(call, handle, name)                                                         \
    ((__typeof__(&(name)))platform_function((call)->base.binding->library, handle, ID_##name, \
                                            VERSION_OF_##name, SLOT_OF_##name))

/* Sets `released` if the handle looks so. */
void cl_call_note_handle(struct cl_call *call, const void *handle);
void cl_call_note_memory(struct cl_call *call, cl_mem memory);
/* Reports `released`, if there is one. */
void cl_call_report_released(struct cl_call *call);
/* The same only if that is certain. Call it before the driver, which may well crash on it. */
void cl_call_check_released(struct cl_call *call);

/* The program has an extension function that we do not wrap, so objects may come unseen. */
extern _Atomic bool cl_has_unseen_objects;
