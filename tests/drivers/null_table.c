/* The plain body of every function. Each is weak, so that null.c can replace it. */
#include "drivers/null.h"
#include "opencl/driver/parameters.h"

struct command {
    cl_event *event;
    cl_mem memory;
};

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
#define NOTE(role, type, name) NOTE_##role(name)
#define NOTE_NEW_EVENT(name) command.event = name;
#define NOTE_MEMORY(name) command.memory = name;
#define NOTE_IN(name) (void)name;
#define NOTE_OUT NOTE_IN
#define NOTE_ID NOTE_IN
#define NOTE_HANDLE NOTE_IN
#define NOTE_RELEASED NOTE_IN
#define NOTE_WAIT_COUNT NOTE_IN
#define NOTE_WAIT_LIST NOTE_IN
#define NOTE_ERROR_CODE NOTE_IN
#define BODY_PLAIN(shape, ...) BODY_##shape
#define BODY_CREATE BODY_PLAIN
#define BODY_QUERY BODY_PLAIN
#define BODY_ALLOCATE BODY_PLAIN
#define BODY_LOOK_UP BODY_PLAIN
#define BODY_BY(handler) BODY_PLAIN
#define BODY_RETAIN(shape, object) return null_retain(object);
#define BODY_RELEASE(shape, object) return null_release(object);
#define BODY_STATUS return finish(command);
#define BODY_OBJECT return finish_with_object(command, errcode_ret);
#define BODY_POINTER return NULL;
#define BODY_NOTHING
#define API(name, linkage, shape, type, handler, ...) \
    __attribute__((weak)) type name(PARAMETERS(__VA_ARGS__)) \
    { \
        __attribute__((unused)) struct command command = {0}; \
        FOR_PARAMETERS(NOTE, ##__VA_ARGS__) \
        BODY_##handler(shape, ARGUMENTS(__VA_ARGS__)) \
    }
#include "opencl/driver/api.def"
/* clang-format on */
