/* Expands api.def into the entry points that programs call. */
#include "opencl/api/entry.h"
#include "opencl/api/hooks.h"
#include "opencl/api/memory.h"
#include "opencl/api/objects.h"

/* Picking out arguments by type. Each of these is given the address of one. */

#define NOTING __attribute__((always_inline)) static inline void

NOTING note_handle(struct cl_call *call, const void *argument)
{
    cl_call_note_handle(call, *(void *const *)argument);
}

NOTING note_memory(struct cl_call *call, const cl_mem *argument)
{
    cl_call_note_memory(call, *argument);
}

NOTING note_count(struct cl_call *call, const cl_uint *argument)
{
    call->last_count = *argument;
}

NOTING note_wait_list(struct cl_call *call, const cl_event *const *argument)
{
    call->wait_list = *argument;
    call->wait_count = call->last_count;
}

NOTING note_new_event(struct cl_call *call, cl_event *const *argument)
{
    call->event = *argument;
}

NOTING note_nothing(struct cl_call *call, const void *argument)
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

#define EXPORT_EXTENSION(...)
#define EXPORT_CORE(name, type, ...) \
    EXPORTED type name(PARAMETERS(__VA_ARGS__)) \
    { \
        return name##_wrapper(as_ticket(__builtin_return_address(0)) MORE_ARGUMENTS(__VA_ARGS__)); \
    }

#define API(name, linkage, shape, type, hook, ...) \
    type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)); \
    type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)) \
    { \
        struct cl_call call; \
        if (!cl_call_enter(&call, ticket, ID_##name, IS_RELEASE(hook), __builtin_return_address(0))) \
            return ((__typeof__(&name))call.real)(ARGUMENTS(__VA_ARGS__)); \
        FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
        if (call.released) \
            cl_call_check_released(&call); \
        KEEP_##shape(type, RUN_##hook(name, ##__VA_ARGS__)) \
        cl_call_leave(&call); \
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

#include "opencl/driver/api.def"
#undef API

#define IS_EXPORTED_CORE true
#define IS_EXPORTED_EXTENSION false
#define API(name, linkage, shape, ...) \
    {{"opencl", #name}, IS_EXPORTED_##linkage, MISSING_##shape(name)},
const struct function opencl_functions[] = {
#include "opencl/driver/api.def"
};
