/*
 * A fake vendor library for containment. It keeps the data of buffers, and finishes each command at
 * once. A freed object's address goes to the very next object, of any kind and in any thread. It
 * aborts on a handle that is not a live object of the right kind.
 *
 * Every kernel is add(__global uint *data, ulong amount). REUSER_MEMORY=N limits the bytes of
 * buffers, and REUSER_SIZE=N only states a size. With REUSER_LAZY=1 they are taken at the first
 * command, and with REUSER_PIN=1 an event keeps its buffer alive. A program may set
 * `reuser_meanwhile`, to act in the middle of the next read, or query of an event. null_table.c
 * gives the other functions a plain body.
 */
#include "drivers/null.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))
#define WAITS cl_uint count, const cl_event *list, cl_event *event
#define ANSWER(type, data) answer(&(type){data}, sizeof(type), size, value, needed)

enum kind {
    FREED,
    OTHER,
    QUEUE,
    EVENT,
    BUFFER,
    KERNEL
};

struct object {
    const void *no_dispatch;
    enum kind kind;
    _Atomic int references;
    struct object *parent; /* retained: a view's buffer, an event's queue, or a context */
    struct object *buffer; /* an event's, retained; or a kernel's argument, not retained */
    struct object *next_spare;
    cl_ulong number; /* flags, a command's type, or a kernel's amount */
    size_t size;
    char *data;
    /* Containment may read what is being written, and then discards it. */
    pthread_mutex_t data_lock;
    _Atomic bool is_charged;
    struct {
        memory_callback function;
        void *data;
    } destructors[4];
    size_t destructor_count;
};

bool null_fails;
void (*_Atomic reuser_meanwhile)(void);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object *spare;
static _Atomic size_t allocated;
static struct object the_device = {.kind = OTHER, .references = 1 << 30};

static struct object *as(enum kind kind, const void *handle)
{
    struct object *object = (struct object *)handle;
    if (!object || object->kind == FREED || (kind != OTHER && object->kind != kind)) {
        fprintf(stderr, "reuser: %p is not a live object of kind %d\n", handle, (int)kind);
        abort();
    }
    return object;
}

static void *make(enum kind kind, void *parent, cl_int *status)
{
    pthread_mutex_lock(&lock);
    struct object *object = spare ? spare : calloc(1, sizeof *object);
    spare = object->next_spare;
    pthread_mutex_unlock(&lock);
    *object = (struct object){.kind = kind, .references = 1, .parent = parent};
    if (parent)
        null_retain(parent);
    if (status)
        *status = CL_SUCCESS;
    return object;
}

void *null_make(void *parent)
{
    return make(OTHER, parent, NULL);
}

cl_int null_retain(void *handle)
{
    as(OTHER, handle)->references++;
    return CL_SUCCESS;
}

static void destroy(struct object *object)
{
    for (size_t i = object->destructor_count; i-- > 0;)
        object->destructors[i].function((cl_mem)object, object->destructors[i].data);
    if (object->kind == BUFFER && object->parent->kind != BUFFER)
        free(object->data);
    allocated -= object->is_charged ? object->size : 0;
    if (object->kind == EVENT && object->buffer)
        null_release(object->buffer);
    if (object->parent)
        null_release(object->parent);
    object->kind = FREED;
    pthread_mutex_lock(&lock);
    object->next_spare = spare;
    spare = object;
    pthread_mutex_unlock(&lock);
}

cl_int null_release(void *handle)
{
    struct object *object = as(OTHER, handle);
    if (--object->references == 0)
        destroy(object);
    return CL_SUCCESS;
}

void null_signal(cl_event *event, UNUSED cl_mem memory)
{
    if (event)
        abort(); /* each command that the tests use is below */
}

static cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *needed)
{
    if (value && size < length)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, length);
    if (needed)
        *needed = length;
    return CL_SUCCESS;
}

static void let_the_program_in(void)
{
    void (*function)(void) = atomic_exchange(&reuser_meanwhile, NULL);
    if (function)
        function();
}

static bool charge(struct object *buffer)
{
    const char *limit = getenv("REUSER_MEMORY");
    if (buffer->is_charged || buffer->parent->kind == BUFFER)
        return true;
    size_t total = atomic_fetch_add(&allocated, buffer->size) + buffer->size;
    buffer->is_charged = total <= (limit ? strtoul(limit, NULL, 10) : SIZE_MAX);
    allocated -= buffer->is_charged ? 0 : buffer->size;
    return buffer->is_charged;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list)
{
    for (cl_uint i = 0; i < count; i++)
        as(EVENT, list[i]);
    return count > 0 ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int command(cl_command_queue queue, cl_command_type type, void *buffer, WAITS)
{
    as(QUEUE, queue);
    if (!count != !list)
        return CL_INVALID_EVENT_WAIT_LIST;
    clWaitForEvents(count, list);
    if (buffer && !charge(as(BUFFER, buffer)))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (event) {
        struct object *made = make(EVENT, queue, NULL);
        made->number = type;
        if (buffer && getenv("REUSER_PIN"))
            null_retain(made->buffer = buffer);
        *event = (cl_event)made;
    }
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(UNUSED cl_uint room, cl_platform_id *platforms, UNUSED cl_uint *count)
{
    return answer(&(void *){&the_device}, sizeof(void *), sizeof(void *), platforms, NULL);
}

cl_int clGetDeviceIDs(UNUSED cl_platform_id platform, UNUSED cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    return clGetPlatformIDs(room, (cl_platform_id *)devices, count);
}

cl_int clGetDeviceInfo(UNUSED cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed)
{
    if (name == CL_DEVICE_NAME)
        return answer("Reuser", sizeof "Reuser", size, value, needed);
    const char *stated = getenv("REUSER_SIZE");
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE && stated)
        return ANSWER(cl_ulong, strtoul(stated, NULL, 10));
    return CL_INVALID_VALUE;
}

cl_int clGetPlatformInfo(UNUSED cl_platform_id platform, UNUSED cl_platform_info name, size_t size,
                         void *value, size_t *needed)
{
    return answer("OpenCL 2.1 ", sizeof "OpenCL 2.1 ", size, value, needed);
}

cl_int clGetContextInfo(UNUSED cl_context context, cl_context_info name, size_t size, void *value,
                        size_t *needed)
{
    return name == CL_CONTEXT_DEVICES ? ANSWER(void *, &the_device) : CL_INVALID_VALUE;
}

cl_command_queue clCreateCommandQueue(cl_context context, UNUSED cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    struct object *queue = make(QUEUE, context, status);
    queue->number = properties;
    return (cl_command_queue)queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *needed)
{
    if (name == CL_QUEUE_CONTEXT)
        return ANSWER(void *, as(QUEUE, queue)->parent);
    if (name == CL_QUEUE_PROPERTIES)
        return ANSWER(cl_command_queue_properties, as(QUEUE, queue)->number);
    return name == CL_QUEUE_DEVICE ? ANSWER(void *, &the_device) : CL_INVALID_VALUE;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    struct object *buffer = make(BUFFER, context, status);
    buffer->number = flags;
    buffer->size = size;
    buffer->data = host ? memcpy(malloc(size), host, size) : memset(malloc(size), 0xAB, size);
    if ((!host && getenv("REUSER_LAZY")) || charge(buffer))
        return (cl_mem)buffer;
    destroy(buffer);
    if (status)
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

cl_mem clCreateSubBuffer(cl_mem buffer, UNUSED cl_mem_flags flags,
                         UNUSED cl_buffer_create_type type, const void *info, cl_int *status)
{
    const cl_buffer_region *region = info;
    struct object *view = make(BUFFER, as(BUFFER, buffer), status);
    view->number = view->parent->number;
    view->size = region->size;
    view->data = view->parent->data + region->origin;
    return (cl_mem)view;
}

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t size, void *value, size_t *needed)
{
    struct object *buffer = as(BUFFER, handle);
    struct object *viewed = buffer->parent->kind == BUFFER ? buffer->parent : NULL;
    switch (name) {
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, buffer->number);
    case CL_MEM_SIZE:
        return ANSWER(size_t, buffer->size);
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(cl_uint, buffer->references);
    case CL_MEM_CONTEXT:
        return ANSWER(void *, (viewed ? viewed : buffer)->parent);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(void *, viewed);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, memory_callback callback, void *data)
{
    struct object *buffer = as(BUFFER, handle);
    if (buffer->destructor_count == COUNT_OF(buffer->destructors))
        return CL_OUT_OF_HOST_MEMORY;
    buffer->destructors[buffer->destructor_count].function = callback;
    buffer->destructors[buffer->destructor_count++].data = data;
    return CL_SUCCESS;
}

static void transfer(struct object *buffer, void *to, const void *from, size_t size)
{
    pthread_mutex_lock(&buffer->data_lock);
    memcpy(to, from, size);
    pthread_mutex_unlock(&buffer->data_lock);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, UNUSED cl_bool blocking,
                           size_t offset, size_t size, void *to, WAITS)
{
    if (as(BUFFER, buffer)->number & CL_MEM_HOST_NO_ACCESS)
        return CL_INVALID_OPERATION;
    transfer(as(BUFFER, buffer), to, as(BUFFER, buffer)->data + offset, size);
    let_the_program_in();
    return command(queue, CL_COMMAND_READ_BUFFER, buffer, count, list, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, UNUSED cl_bool blocking,
                            size_t offset, size_t size, const void *from, WAITS)
{
    cl_int status = command(queue, CL_COMMAND_WRITE_BUFFER, buffer, count, list, event);
    if (status == CL_SUCCESS)
        transfer(as(BUFFER, buffer), as(BUFFER, buffer)->data + offset, from, size);
    return status;
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAITS)
{
    struct object *source = as(BUFFER, from);
    transfer(source, as(BUFFER, to)->data + to_offset, source->data + from_offset, size);
    return command(queue, CL_COMMAND_COPY_BUFFER, to, count, list, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, UNUSED cl_bool blocking,
                         UNUSED cl_map_flags flags, size_t offset, UNUSED size_t size, WAITS,
                         cl_int *status)
{
    *status = command(queue, CL_COMMAND_MAP_BUFFER, buffer, count, list, event);
    return as(BUFFER, buffer)->data + offset;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *address, WAITS)
{
    return address != as(BUFFER, buffer)->data
               ? CL_INVALID_VALUE
               : command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, buffer, count, list, event);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count,
                                  const cl_mem *buffers, UNUSED cl_mem_migration_flags flags, WAITS)
{
    for (cl_uint i = 0; i < buffer_count; i++)
        as(BUFFER, buffers[i]);
    return command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, NULL, count, list, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAITS)
{
    return command(queue, CL_COMMAND_MARKER, NULL, count, list, event);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return command(queue, CL_COMMAND_MARKER, NULL, 0, NULL, event);
}

cl_kernel clCreateKernel(cl_program program, UNUSED const char *name, cl_int *status)
{
    return make(KERNEL, program, status);
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *status)
{
    struct object *clone = make(KERNEL, as(KERNEL, original)->parent, status);
    clone->buffer = as(KERNEL, original)->buffer;
    clone->number = as(KERNEL, original)->number;
    return (cl_kernel)clone;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, UNUSED size_t size, const void *value)
{
    if (index == 1 && !value)
        return CL_INVALID_ARG_VALUE;
    if (index == 1)
        memcpy(&as(KERNEL, kernel)->number, value, sizeof(cl_ulong));
    else
        as(KERNEL, kernel)->buffer = value ? as(BUFFER, *(void *const *)value) : NULL;
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle, UNUSED cl_uint dimensions,
                              UNUSED const size_t *offset, const size_t *global,
                              UNUSED const size_t *local, WAITS)
{
    struct object *kernel = as(KERNEL, handle);
    cl_int status = command(queue, CL_COMMAND_NDRANGE_KERNEL, kernel->buffer, count, list, event);
    for (size_t i = 0; status == CL_SUCCESS && i < *global; i++)
        ((cl_uint *)(void *)kernel->buffer->data)[i] += (cl_uint)kernel->number;
    return status;
}

cl_event clCreateUserEvent(cl_context context, cl_int *status)
{
    return make(EVENT, context, status);
}

cl_int clSetEventCallback(cl_event event, cl_int when, event_callback callback, void *data)
{
    callback((cl_event)as(EVENT, event), when, data);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t size, void *value, size_t *needed)
{
    let_the_program_in();
    struct object *event = as(EVENT, handle);
    switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(cl_int, CL_COMPLETE);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(cl_command_type, event->number);
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(cl_uint, event->references);
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(void *, event->parent);
    case CL_EVENT_CONTEXT:
        return ANSWER(void *, event->parent->parent);
    default:
        return CL_INVALID_VALUE;
    }
}

/* An extension that the shim does not know. It gives the first word of a buffer. */
static cl_int peek(cl_command_queue queue, cl_mem buffer, cl_event after, cl_uint count,
                   const cl_event *list, cl_uint *word)
{
    as(EVENT, after);
    memcpy(word, as(BUFFER, buffer)->data, sizeof *word);
    return command(queue, CL_COMMAND_READ_BUFFER, buffer, count, list, NULL);
}

void *clGetExtensionFunctionAddressForPlatform(UNUSED cl_platform_id platform, const char *name)
{
    return strcmp(name, "clEnqueuePeekACME") == 0 ? peek : NULL;
}
