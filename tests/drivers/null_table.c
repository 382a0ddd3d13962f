/* The plain body of every function. Each is weak, so that null.c can replace it. */
#include "base/parameters.h"
#include "drivers/null.h"

struct command {
    cl_event *event;
    cl_mem memory;
};

static void note_event(struct command *command, const void *argument)
{
    command->event = *(cl_event *const *)argument;
}

static void note_memory(struct command *command, const void *argument)
{
    command->memory = *(const cl_mem *)argument;
}

static void note_nothing(struct command *command, const void *argument)
{
    (void)command;
    (void)argument;
}

static cl_int finish(struct command command)
{
    if (null_fails)
        return CL_INVALID_OPERATION;
    null_signal(command.event, command.memory);
    return CL_SUCCESS;
}

static void *finish_with_object(struct command command, cl_int *status)
{
    cl_int code = finish(command);
    if (status)
        *status = code;
    return code == CL_SUCCESS ? null_make(NULL) : NULL;
}

/* clang-format off */
#define NOTE(type, name) \
    _Generic(name, cl_event *: note_event, cl_mem: note_memory, default: note_nothing)(&command, &name);
#define BODY_PLAIN(shape) BODY_##shape
#define BODY_QUERY(shape) BODY_##shape
#define BODY_ALLOCATE(shape) BODY_##shape
#define BODY_BY(hook) BODY_PLAIN
#define BODY_RETAIN(shape) return null_retain(a1);
#define BODY_RELEASE(shape) return null_release(a1);
#define BODY_STATUS return finish(command);
#define BODY_OBJECT return finish_with_object(command, a1);
#define BODY_POINTER return NULL;
#define BODY_NOTHING
#define API(name, linkage, shape, type, hook, ...) \
    __attribute__((weak)) type name(PARAMETERS(__VA_ARGS__)) \
    { \
        __attribute__((unused)) struct command command = {0}; \
        FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
        BODY_##hook(shape) \
    }
#include "opencl/driver/api.def"
/* clang-format on */
