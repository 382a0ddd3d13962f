/* Expands api.def into the entry points that programs call. */
#include "hook/routes.h"
#include "ledger/calls.h"
#include "opencl/hooks.h"
#include "opencl/memory.h"
#include "opencl/objects.h"

static const struct function functions[OPENCL_FUNCTION_COUNT];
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
#define FAIL_STATUS return CL_INVALID_OPERATION;
#define FAIL_OBJECT if (a1) *a1 = CL_INVALID_OPERATION; return NULL;
#define FAIL_POINTER return NULL;
#define FAIL_NOTHING
#define IGNORE(type, name) (void)name;

/*
 * An entry point says which it is in a floating-point register, which OpenCL never uses. The
 * program's arguments then stay where they are, and the entry point is a single jump.
 */
#define ENTRY(linkage, symbol, ticket, name, type, ...) \
    linkage type symbol(PARAMETERS(__VA_ARGS__)) \
    { \
        return name##_wrapper(as_ticket(ticket) MORE_ARGUMENTS(__VA_ARGS__)); \
    }
#define BOUND(slot, name, ...) ENTRY(static, name##_bound_##slot, slot, name, __VA_ARGS__)
#define EXPORT_EXTENSION(...)
#define EXPORT_CORE(name, ...) \
    ENTRY(EXPORTED, name, (uintptr_t)__builtin_return_address(0), name, __VA_ARGS__)

#define API(name, linkage, shape, type, hook, ...) \
    __attribute__((noinline)) \
    static type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)) \
    { \
        struct cl_call call; \
        if (!enter(&call, ticket, ID_##name, IS_RELEASE(hook))) \
            return ((__typeof__(&name))call.real)(ARGUMENTS(__VA_ARGS__)); \
        FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
        if (call.released) \
            cl_call_check_released(&call); \
        KEEP_##shape(type, RUN_##hook(name, ##__VA_ARGS__)) \
        leave(&call); \
        return RESULT_OF_##shape; \
    } \
    static type name##_missing(PARAMETERS(__VA_ARGS__)) \
    { \
        FOR_PARAMETERS(IGNORE, ##__VA_ARGS__) \
        FAIL_##shape \
    } \
    BOUND(0, name, type, ##__VA_ARGS__) \
    BOUND(1, name, type, ##__VA_ARGS__) \
    BOUND(2, name, type, ##__VA_ARGS__) \
    BOUND(3, name, type, ##__VA_ARGS__) \
    EXPORT_##linkage(name, type, ##__VA_ARGS__)

/* clang-format on */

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

/* A ticket is the number of a binding, or else the address that an exported symbol was called from.
 */
static inline double as_ticket(uint64_t number)
{
    double ticket;
    memcpy(&ticket, &number, sizeof ticket);
    return ticket;
}

/* False, with only `real` set, if the call is the driver's own. */
__attribute__((noinline)) static bool enter(struct cl_call *call, double ticket, size_t id,
                                            bool is_release)
{
    uint64_t number;
    memcpy(&number, &ticket, sizeof number);
    struct destination to = number < BINDINGS ? (struct destination){bindings[id][number], false}
                                              : route_call(&opencl_api, id, (uintptr_t)number);
    const struct library *library = to.library ? to.library : no_library();
    call->real = library->real[id];
    if (to.from_driver || call_in_progress.library)
        return false;
    *call = (struct cl_call){.real = call->real, .is_release = is_release};
    call_enter(&call->base, library, &functions[id]);
    call->start_ns = calls_begin();
    return true;
}

__attribute__((noinline)) static void leave(struct cl_call *call)
{
    if (call->status != CL_SUCCESS || call->event || call->wait_list || call->start_ns)
        cl_call_complete(call);
    call_leave(&call->base);
}

#include "opencl/api.def"
#undef API

#define ADDRESS_CORE(name) name
#define ADDRESS_EXTENSION(name) NULL
#define API(name, linkage, ...)                                        \
    {{"opencl", #name},                                                \
     ADDRESS_##linkage(name),                                          \
     {name##_bound_0, name##_bound_1, name##_bound_2, name##_bound_3}, \
     name##_missing},
static const struct function functions[] = {
#include "opencl/api.def"
};

struct api opencl_api = {
    .functions = functions, .count = OPENCL_FUNCTION_COUNT, .bindings = bindings};
