/*
 * The wrappers: for each row of api.def, the C function that its stubs jump to.
 *
 * The row of clEnqueueMarker(), say, becomes this:
 *
 *     cl_int clEnqueueMarker_wrapper(double ticket, cl_command_queue command_queue,
 *                                    cl_event *event)
 *     {
 *         struct cl_call call = {.wrappers = wrappers};
 *         if (!cl_call_enter(&call, ticket, return address))      route it, and set the flag
 *             return call.real(command_queue, event);
 *         cl_call_note_handle(&call, command_queue);              each parameter, by its role
 *         call.event = event;
 *         cl_call_check_released(&call);
 *         emulate_if_lacked(&call, ID_clEnqueueMarker);           this may change call.real
 *         cl_call_await_turn(&call, ID_clEnqueueMarker);          and so may this
 *         cl_int result = call.status =                           keep the result, by its shape
 *             CALL_DRIVER(&call, clEnqueueMarker, command_queue, event);     run its handler
 *         DIAGNOSE(clEnqueueMarker);                              its row in diagnoses.h, if any
 *         cl_call_leave(&call);                                   record it, and clear the flag
 *         return result;
 *     }
 *
 * With containment on, a function that can meet an event or a buffer goes to a second form of its
 * wrapper, which contain/contain.h describes.
 *
 * Invariants:
 * - A wrapper reads nothing through a handle or a pointer before the driver has accepted it, so the
 *   driver gets even garbage untouched. Behind an ICD Loader it reads the word that the loader
 * will.
 * - Between entering and leaving, whatever the driver calls passes straight through.
 * - The program sees the errno that the driver left.
 */
#include "opencl/api/wrappers.h"

#include "opencl/api/diagnoses.h"
#include "opencl/api/entry.h"
#include "opencl/api/extensions.h"
#include "opencl/api/handlers.h"
#include "opencl/api/memory.h"
#include "opencl/api/objects.h"
#include "opencl/api/unlisted.h"
#include "opencl/contain/contain.h"
#include "opencl/emulate/emulate.h"
#include "policy/containment.h"

static void *leave_contained(struct contained_call *contained, void *made)
{
    if (!contained->loan.is_entered)
        return contain_end(contained, made);
    cl_call_record(contained->loan.call);
    made = contain_end(contained, made);
    call_leave(&contained->loan.call->base);
    return made;
}

/* clang-format off */

/* Roles: what is noted of each parameter. */
#define NOTE(role, type, name) NOTE_##role(name)
#define NOTE_IN(name)
#define NOTE_OUT(name)
#define NOTE_ID(name) call.owner = call.owner ? call.owner : name;
#define NOTE_HANDLE(name) NOTE_ID(name) cl_call_note_handle(&call, name);
#define NOTE_MEMORY(name) NOTE_ID(name) cl_call_note_memory(&call, name);
#define NOTE_RELEASED(name) NOTE_ID(name) cl_call_note_handle(&call, name); call.is_release = true;
#define NOTE_WAIT_COUNT(name) call.wait_count = name;
#define NOTE_WAIT_LIST(name) call.wait_list = name;
#define NOTE_NEW_EVENT(name) call.event = name;
#define NOTE_ERROR_CODE(name) if (!name) name = &call.status;

/* Handlers: each is an expression for the call's result. Parameters have Khronos's names. */
#define RUN_PLAIN(name, type, ...) CALL_DRIVER(&call, name, ARGUMENTS(__VA_ARGS__))
#define RUN_CREATE(name, type, ...) \
    object_created(&call, RUN_PLAIN(name, type, __VA_ARGS__), KIND_OF_##type)
#define RUN_ALLOCATE(...) memory_admit(&call, RUN_PLAIN(__VA_ARGS__), errcode_ret)
#define RUN_RETAIN(name, type, object) object_retain(&call, HANDLE_AND_KIND object)
#define RUN_RELEASE(name, type, object) object_release(&call, HANDLE_AND_KIND object)
#define RUN_QUERY(...) \
    object_queried(RUN_PLAIN(__VA_ARGS__), param_name, param_value_size, param_value)
#define RUN_LOOK_UP(...) extension_wrap(&call, func_name, RUN_PLAIN(__VA_ARGS__))
#define RUN_BY(handler) RUN_FUNCTION, cl_##handler
#define RUN_FUNCTION(handler, name, type, ...) handler(&call MORE_ARGUMENTS(__VA_ARGS__))

#define HANDLE_AND_KIND(role, type, name) name, KIND_OF_##type
#define KIND_OF_cl_accelerator_intel KIND_ACCELERATOR
#define KIND_OF_cl_command_buffer_khr KIND_COMMAND_BUFFER
#define KIND_OF_cl_command_queue KIND_QUEUE
#define KIND_OF_cl_context KIND_CONTEXT
#define KIND_OF_cl_device_id KIND_SUB_DEVICE
#define KIND_OF_cl_event KIND_EVENT
#define KIND_OF_cl_kernel KIND_KERNEL
#define KIND_OF_cl_mem KIND_BUFFER
#define KIND_OF_cl_program KIND_PROGRAM
#define KIND_OF_cl_sampler KIND_SAMPLER
#define KIND_OF_cl_semaphore_khr KIND_SEMAPHORE

/* Shapes: where the result and the error code are. */
#define KEEP_STATUS(type, run) cl_int result = call.status = run;
#define KEEP_OBJECT(type, run) type result = run; call.status = *errcode_ret;
#define KEEP_POINTER(type, run) type result = run;
#define KEEP_NOTHING(type, run) run;
#define RETURN_STATUS return result;
#define RETURN_OBJECT return result;
#define RETURN_POINTER return result;
#define RETURN_NOTHING

#define API(name, linkage, shape, type, handler, ...) \
    type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)); \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), type(PARAMETERS(__VA_ARGS__))), \
                   #name " is as the Khronos headers declare it");
#include "opencl/driver/api.def"
#undef API

static void *const wrappers[] = {
#define API(name, ...) name##_wrapper,
#include "opencl/driver/api.def"
#undef API
    [UNLISTED_WRAPPER] = unlisted_forward,
};

/* The steps between entering and leaving. */
#define PREPARE(name, ...) \
    FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
    cl_call_check_released(&call); \
    emulate_if_lacked(&call, ID_##name); \
    cl_call_await_turn(&call, ID_##name);
#define PASS_THROUGH(name, ...) ((__typeof__(&name))call.real)(ARGUMENTS(__VA_ARGS__))

/* The same steps with containment round them. A result is kept as a status, or else as `result`. */
#define STORE_STATUS(run) call.status = run;
#define STORE_OBJECT(run) result = run; call.status = *errcode_ret;
#define STORE_POINTER(run) result = run;
#define STORE_NOTHING(run) run;
#define GIVE_STATUS return call.status;
#define GIVE_OBJECT *errcode_ret = call.status; return result;
#define GIVE_POINTER return result;
#define GIVE_NOTHING (void)result;
#define HAVE_CODE_STATUS
#define HAVE_CODE_OBJECT NOTE_ERROR_CODE(errcode_ret)
#define HAVE_CODE_POINTER
#define HAVE_CODE_NOTHING
#define API(name, linkage, shape, type, handler, ...) \
    __attribute__((cold, noinline)) static type name##_contained( \
        double ticket, void *caller MORE_PARAMETERS(__VA_ARGS__)) \
    { \
        struct cl_call call = {.wrappers = wrappers}; \
        bool is_entered = cl_call_enter(&call, ticket, caller); \
        const struct parameter parameters[] = {FOR_PARAMETERS(AS_CONTAINED_PARAMETER, ##__VA_ARGS__) {0}}; \
        struct contained_call contained = {{&call, .is_entered = is_entered}, ID_##name, .parameters = parameters}; \
        void *result = NULL; \
        HAVE_CODE_##shape \
        bool needs_driver = contain_begin(&contained); \
        if (needs_driver && is_entered) { \
            PREPARE(name, ##__VA_ARGS__) \
            do { \
                STORE_##shape(APPLY(RUN_##handler, name, type, ##__VA_ARGS__)) \
            } while (contain_retry(&contained)); \
            DIAGNOSE(name); \
        } else if (needs_driver) { \
            STORE_##shape(PASS_THROUGH(name, ##__VA_ARGS__)) \
        } \
        result = leave_contained(&contained, result); \
        GIVE_##shape \
    } \
    \
    type name##_wrapper(double ticket MORE_PARAMETERS(__VA_ARGS__)) \
    { \
        if (CONCERNS_CONTAINMENT(type, ##__VA_ARGS__) && LOAD(containment_is_on)) \
            return name##_contained(ticket, __builtin_return_address(0) MORE_ARGUMENTS(__VA_ARGS__)); \
        struct cl_call call = {.wrappers = wrappers}; \
        if (!cl_call_enter(&call, ticket, __builtin_return_address(0))) \
            return PASS_THROUGH(name, ##__VA_ARGS__); \
        PREPARE(name, ##__VA_ARGS__) \
        KEEP_##shape(type, APPLY(RUN_##handler, name, type, ##__VA_ARGS__)) \
        DIAGNOSE(name); \
        cl_call_leave(&call); \
        RETURN_##shape \
    }
#include "opencl/driver/api.def"
#undef API

/* clang-format on */

void *opencl_wrap_symbol(const char *name, void *real)
{
    return wrap_claimed(name, real, NULL, wrappers);
}

void *opencl_offer_symbol(const char *name, void *sibling)
{
    return emulate_offer(name, sibling, wrappers);
}

void *opencl_wrap_slot(int id, const struct library *beneath)
{
    return opencl_wrap(opencl_functions[id].call.name, beneath->defined[id], beneath, wrappers);
}
