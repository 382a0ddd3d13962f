/* Expands api.def into the entry points that programs call. */
#include "hook/routes.h"

#include "opencl/hooks.h"
#include "opencl/memory.h"
#include "opencl/objects.h"

static const struct function functions[OPENCL_FUNCTION_COUNT];
extern const char opencl_stubs[] __attribute__((visibility("hidden")));
static library_slot bindings[OPENCL_FUNCTION_COUNT][BINDINGS];

/* Picking out arguments by type. Each of these is given the address of one. */

static inline void note_handle(struct cl_call *call, const void *argument)
{
    cl_call_note_handle(call, *(void *const *)argument);
}

static inline void note_memory(struct cl_call *call, const cl_mem *argument)
{
    cl_call_note_handle(call, *argument);
    call->memory[call->memory[0] != NULL] = *argument;
}

static inline void note_count(struct cl_call *call, const cl_uint *argument)
{
    call->last_count = *argument;
}

static inline void note_wait_list(struct cl_call *call, const cl_event *const *argument)
{
    call->wait_list = *argument;
    call->wait_count = call->last_count;
}

static inline void note_new_event(struct cl_call *call, cl_event *const *argument)
{
    call->event = *argument;
}

static inline void note_nothing(struct cl_call *call, const void *argument)
{
    (void)call;
    (void)argument;
}

/* clang-format off */

#define NOTE(type, name) \
    _Generic(name, \
        cl_context: note_handle, cl_command_queue: note_handle, cl_program: note_handle, \
        cl_kernel: note_handle, cl_event: note_handle, cl_sampler: note_handle, \
        cl_mem: note_memory, cl_uint: note_count, const cl_event *: note_wait_list, \
        cl_event *: note_new_event, default: note_nothing)(&call, &name);

#define KIND_OF(handle) \
    _Generic(handle, \
        cl_context: KIND_CONTEXT, cl_command_queue: KIND_QUEUE, cl_program: KIND_PROGRAM, \
        cl_kernel: KIND_KERNEL, cl_event: KIND_EVENT, cl_sampler: KIND_SAMPLER, \
        cl_mem: KIND_BUFFER, cl_device_id: KIND_SUB_DEVICE, default: KIND_COUNT)

/* The hooks: each yields the call's result. */
#define RUN_PLAIN(name, ...) \
    __extension__({ \
        __auto_type plain = CALL_DRIVER(&call, name, ARGUMENTS(__VA_ARGS__)); \
        if (KIND_OF(plain) != KIND_COUNT && plain) \
            object_made(&call, (void *)(intptr_t)plain, KIND_OF(plain)); \
        plain; \
    })
#define RUN_ALLOCATE(name, ...) memory_admit(&call, CALL_DRIVER(&call, name, ARGUMENTS(__VA_ARGS__)), a1)
#define RUN_RETAIN(name, ...) object_retain(&call, a1, KIND_OF(a1))
#define RUN_RELEASE(name, ...) object_release(&call, a1, KIND_OF(a1))
#define RUN_QUERY(name, ...) object_queried(CALL_DRIVER(&call, name, a5, a4, a3, a2, a1), a4, a3, a2)
#define RUN_BY(hook) cl_##hook RUN_WITH_ARGUMENTS
#define RUN_WITH_ARGUMENTS(name, ...) (&call MORE_ARGUMENTS(__VA_ARGS__))
#define IS_BUSY(name) (ID_##name == ID_clSetKernelArg || ID_##name == ID_clEnqueueNDRangeKernel)
#define IS_RELEASE(hook) (__builtin_strcmp(#hook, "RELEASE") == 0)

/* The shapes: how the result and the code travel, and how a missing function fails. */
#define KEEP_STATUS(type, run) cl_int result = call.status = run;
#define KEEP_OBJECT(type, run) \
    if (!a1) \
        a1 = &call.status; \
    type result = run; \
    call.status = *a1;
#define KEEP_POINTER(type, run) type result = run;
#define KEEP_NOTHING(type, run) run;
#define RESULT_OF_STATUS result
#define RESULT_OF_OBJECT result
#define RESULT_OF_POINTER result
#define RESULT_OF_NOTHING
#define MISSING_STATUS(name) missing_status
#define MISSING_OBJECT(name) name##_missing
#define MISSING_POINTER(name) missing_pointer
#define MISSING_NOTHING(name) missing_pointer
#define DEFINE_MISSING_STATUS(...)
#define DEFINE_MISSING_POINTER(...)
#define DEFINE_MISSING_NOTHING(...)
#define DEFINE_MISSING_OBJECT(name, type, ...) \
    static type name##_missing(PARAMETERS(__VA_ARGS__)) \
    { \
        FOR_PARAMETERS(IGNORE, __VA_ARGS__) \
        if (a1) \
            *a1 = CL_INVALID_OPERATION; \
        return NULL; \
    }
#define IGNORE(type, name) (void)name;

/*
 * An entry point says which it is by a ticket in a floating-point register, which OpenCL never uses.
 * A stub from stubs.S gives its own address, and an exported symbol the address of its caller.
 */
#define EXPORT_EXTENSION(...)
#define EXPORT_CORE(name, type, ...) \
    EXPORTED type name(PARAMETERS(__VA_ARGS__)) \
    { \
        return name##_wrapper(as_ticket(__builtin_return_address(0)) MORE_ARGUMENTS(__VA_ARGS__)); \
    }

#define API(name, linkage, shape, type, hook, ...) \
    __attribute__((noinline)) type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)); \
    type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)) \
    { \
        struct cl_call call; \
        void *caller = __builtin_return_address(0); \
        if (!(IS_BUSY(name) ? enter_inline(&call, ticket, ID_##name, false, caller) \
                            : enter_shared(&call, ticket, ID_##name, IS_RELEASE(hook), caller))) \
            return ((__typeof__(&name))call.real)(ARGUMENTS(__VA_ARGS__)); \
        FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
        if (call.released) \
            cl_call_check_released(&call); \
        KEEP_##shape(type, RUN_##hook(name, ##__VA_ARGS__)) \
        IS_BUSY(name) ? leave_inline(&call) : leave_shared(&call); \
        return RESULT_OF_##shape; \
    } \
    DEFINE_MISSING_##shape(name, type, ##__VA_ARGS__) \
    EXPORT_##linkage(name, type, ##__VA_ARGS__)

/* clang-format on */

static cl_int missing_status(void)
{
    return CL_INVALID_OPERATION;
}

static void *missing_pointer(void)
{
    return NULL;
}

/* For a program that has a weak reference to a function which nothing else defines. */
static const struct library *no_library(void)
{
    static union {
        struct library library;
        void *room[sizeof(struct library) / sizeof(void *) + OPENCL_FUNCTION_COUNT];
    } empty;
    for (size_t i = 0; i < OPENCL_FUNCTION_COUNT; i++)
        STORE(empty.library.real[i], functions[i].missing);
    return &empty.library;
}

static inline double as_ticket(const void *address)
{
    double ticket = 0;
    memcpy(&ticket, &address, sizeof address);
    return ticket;
}

/* NULL if the call is to pass straight through: it is the driver's own, or memory has run out. */
__attribute__((noinline)) static const struct library *route_slowly(struct cl_call *call, size_t id,
                                                                    uintptr_t caller)
{
    struct destination to = route_afresh(&opencl_api, id, caller);
    call->real =
        to.library ? to.library->real[id] : route_definition(functions[id].call.name, caller, NULL);
    if (!call->real)
        return no_library();
    return to.from_driver ? NULL : to.library;
}

/* False, with only `real` set, if the call is the driver's own. */
__attribute__((always_inline)) static inline bool
enter_inline(struct cl_call *call, double ticket, size_t id, bool is_release, void *caller)
{
    uintptr_t from;
    memcpy(&from, &ticket, sizeof from);
    uintptr_t slot = (from - (uintptr_t)opencl_stubs - id * STUBS_SIZE) / STUB_SIZE;
    bool is_drivers = call_in_progress.library != NULL;
    const struct library *library = slot < BINDINGS ? bindings[id][slot] : NULL;
    if (!library && !is_drivers)
        library = route_if_known(&opencl_api, id, from);
    if (!library && !(library = route_slowly(call, id, from)))
        return false;
    call->real = library->real[id];
    if (is_drivers)
        return false;
    call_enter(&call->base, library, &functions[id], slot < BINDINGS ? (uintptr_t)caller : from);
    cl_call_begin(call, is_release);
    return true;
}

__attribute__((always_inline)) static inline void leave_inline(struct cl_call *call)
{
    if (call->status != CL_SUCCESS || call->event || call->wait_list || call->start_ns)
        cl_call_complete(call);
    call_leave(&call->base);
}

/* All the wrappers but the two busiest share one copy of each, to keep the library small. */
__attribute__((noinline)) static bool enter_shared(struct cl_call *call, double ticket, size_t id,
                                                   bool is_release, void *caller)
{
    return enter_inline(call, ticket, id, is_release, caller);
}

__attribute__((noinline)) static void leave_shared(struct cl_call *call)
{
    leave_inline(call);
}

#include "opencl/api.def"
#undef API

#define IS_EXPORTED_CORE true
#define IS_EXPORTED_EXTENSION false
#define API(name, linkage, shape, ...) \
    {{"opencl", #name}, IS_EXPORTED_##linkage, MISSING_##shape(name)},
static const struct function functions[] = {
#include "opencl/api.def"
};

struct api opencl_api = {.functions = functions,
                         .count = OPENCL_FUNCTION_COUNT,
                         .stubs = opencl_stubs,
                         .bindings = bindings};
