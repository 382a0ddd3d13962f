#include "drivers/null.h"

#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdlib.h>

bool null_fails;
static bool pins_memory;
static size_t leak_size;
static const char *version = "OpenCL 1.2 null";
static const char *destructors = "";

#define ENTRY_CORE(name) .name = name,
#define ENTRY_EXTENSION(name)
#define API(name, linkage, ...) ENTRY_##linkage(name)
static cl_icd_dispatch dispatch = {
#include "opencl/driver/api.def"
};
#undef API

static struct null_object the_device = {&dispatch, .references = 1};

/* An old driver's table ends early, and what follows it in memory is not a function. */
static void cut_table_at(void *first_missing)
{
    memset(first_missing, 0x55, (size_t)((char *)(&dispatch + 1) - (char *)first_missing));
}

static void read_age(void)
{
    version = getenv("NULLCL_VERSION") ?: version;
    destructors = getenv("NULLCL_DESTRUCTORS") ?: destructors;
    if (starts_with(version, "OpenCL 1.0"))
        cut_table_at(&dispatch.clSetEventCallback);
    if (starts_with(version, "OpenCL 1.1"))
        cut_table_at(&dispatch.clCreateSubDevices);
    if (strcmp(destructors, "absent") == 0)
        dispatch.clSetMemObjectDestructorCallback = NULL;
}

__attribute__((constructor)) static void read_options(void)
{
    const char *leak = getenv("NULLCL_LEAK");
    null_fails = getenv("NULLCL_FAIL") != NULL;
    pins_memory = getenv("NULLCL_PIN") != NULL;
    leak_size = leak ? strtoul(leak, NULL, 10) : 0;
    read_age();
}

/* Freed objects are kept until their thread ends, and reused at once. So misuse cannot crash. */
static PER_THREAD struct null_object *spare;
static PER_THREAD bool has_pool;
static pthread_key_t pool_key;

static void free_pool(void *unused)
{
    (void)unused;
    for (struct null_object *next; spare; spare = next) {
        next = spare->parent;
        free(spare);
    }
    has_pool = false;
}

__attribute__((constructor)) static void create_pool_key(void)
{
    pthread_key_create(&pool_key, free_pool);
}

__attribute__((destructor)) static void delete_pool_key(void)
{
    pthread_key_delete(pool_key);
}

static void keep_spare(struct null_object *object)
{
    if (!has_pool)
        has_pool = pthread_setspecific(pool_key, &pool_key) == 0;
    object->parent = spare;
    spare = object;
}

void *null_make(void *parent)
{
    struct null_object *object = spare ? spare : malloc(sizeof *object);
    if (!object)
        abort();
    spare = spare ? spare->parent : NULL;
    *object = (struct null_object){&dispatch, 1, .type = CL_MEM_OBJECT_BUFFER, .parent = parent};
    if (parent)
        null_retain(parent);
    return object;
}

cl_int null_retain(void *handle)
{
    struct null_object *object = handle;
    if (null_fails || !object || object->references == 0)
        return null_fails ? CL_INVALID_OPERATION : CL_INVALID_MEM_OBJECT;
    object->references += object != &the_device;
    return CL_SUCCESS;
}

cl_int null_release(void *handle)
{
    struct null_object *object = handle;
    if (null_fails || !object || object->references == 0)
        return null_fails ? CL_INVALID_OPERATION : CL_INVALID_MEM_OBJECT;
    if (object == &the_device || --object->references > 0)
        return CL_SUCCESS;
    if (object->on_free)
        object->on_free(handle, object->on_free_data);
    if (object->parent)
        null_release(object->parent);
    free(object->text);
    keep_spare(object);
    return CL_SUCCESS;
}

void null_signal(cl_event *event, cl_mem memory)
{
    if (event)
        *event = null_make(pins_memory ? memory : NULL);
}

static struct null_object *make(void *parent, cl_int *status)
{
    if (status)
        *status = null_fails ? CL_INVALID_OPERATION : CL_SUCCESS;
    return null_fails ? NULL : null_make(parent);
}

static void *make_memory(void *parent, cl_mem_object_type type, size_t size, cl_int *status)
{
    struct null_object *memory = make(parent, status);
    if (memory) {
        memory->type = type;
        memory->size = size;
    }
    return memory;
}

static cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *needed)
{
    if (null_fails || !data || (value && size < length))
        return null_fails ? CL_INVALID_OPERATION : CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, length);
    if (needed)
        *needed = length;
    return CL_SUCCESS;
}

#define ANSWER(type, data) answer(&(type){data}, sizeof(type), size, value, needed)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, size, value, needed)
#define NO_ANSWER answer(NULL, 0, size, value, needed)
#define UNUSED __attribute__((unused))

static cl_int list_one(void *list, cl_uint *count)
{
    if (count)
        *count = 1;
    return answer(&(void *){&the_device}, sizeof(void *), sizeof(void *), list, NULL);
}

cl_int clGetPlatformIDs(UNUSED cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    return list_one(platforms, count);
}

cl_int clGetPlatformInfo(UNUSED cl_platform_id platform, cl_platform_info name, size_t size,
                         void *value, size_t *needed)
{
    const char *text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : version;
    return ANSWER_TEXT(text);
}

cl_int clSetKernelArg(UNUSED cl_kernel kernel, UNUSED cl_uint index, UNUSED size_t size,
                      UNUSED const void *value)
{
    return null_fails ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int clGetDeviceIDs(UNUSED cl_platform_id platform, UNUSED cl_device_type type,
                      UNUSED cl_uint room, cl_device_id *devices, cl_uint *count)
{
    return list_one(devices, count);
}

cl_int clGetDeviceInfo(UNUSED cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed)
{
    if (name == CL_DEVICE_NAME || name == CL_DEVICE_VENDOR || name == CL_DRIVER_VERSION)
        return ANSWER_TEXT("Null driver");
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE)
        return ANSWER(cl_ulong, 1ULL << 32);
    return name == CL_DEVICE_MAX_WORK_GROUP_SIZE ? ANSWER(size_t, 1024) : NO_ANSWER;
}

cl_int clGetContextInfo(UNUSED cl_context context, cl_context_info name, size_t size, void *value,
                        size_t *needed)
{
    return name == CL_CONTEXT_DEVICES ? ANSWER(void *, &the_device) : NO_ANSWER;
}

cl_int clGetCommandQueueInfo(UNUSED cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *needed)
{
    return name == CL_QUEUE_DEVICE ? ANSWER(void *, &the_device) : NO_ANSWER;
}

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t size, void *value, size_t *needed)
{
    const struct null_object *memory = null_fails ? NULL : (void *)handle;
    if (memory && name == CL_MEM_TYPE)
        return ANSWER(cl_mem_object_type, memory->type);
    if (memory && name == CL_MEM_ASSOCIATED_MEMOBJECT)
        return ANSWER(void *, memory->parent);
    if (memory && name == CL_MEM_CONTEXT)
        return ANSWER(void *, &the_device); /* a loader needs only its table */
    return memory && name == CL_MEM_SIZE ? ANSWER(size_t, memory->size) : NO_ANSWER;
}

cl_mem clCreateBuffer(UNUSED cl_context context, UNUSED cl_mem_flags flags, size_t size,
                      UNUSED void *host, cl_int *status)
{
    static void **lost;
    void **more = leak_size >= sizeof *more ? malloc(leak_size) : NULL;
    if (more) {
        memset(more, 1, leak_size);
        *more = lost;
        lost = more;
    }
    return make_memory(NULL, CL_MEM_OBJECT_BUFFER, size, status);
}

cl_mem clCreateImage(UNUSED cl_context context, UNUSED cl_mem_flags flags,
                     UNUSED const cl_image_format *format, const cl_image_desc *shape,
                     UNUSED void *host, cl_int *status)
{
    return make_memory(NULL, CL_MEM_OBJECT_IMAGE2D,
                       shape ? 4 * shape->image_width * shape->image_height : 0, status);
}

/* Through the dynamic linker, and so through the shim: a driver's call to itself. */
cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, UNUSED size_t pitch, void *host, cl_int *status)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    return clCreateImage(context, flags, format, &shape, host, status);
}

cl_mem clCreatePipe(UNUSED cl_context context, UNUSED cl_mem_flags flags, cl_uint packet_size,
                    cl_uint packets, UNUSED const cl_pipe_properties *properties, cl_int *status)
{
    return make_memory(NULL, CL_MEM_OBJECT_PIPE, (size_t)packet_size * packets, status);
}

cl_mem clCreateFromEGLImageKHR(UNUSED cl_context context, UNUSED CLeglDisplayKHR display,
                               UNUSED CLeglImageKHR image, UNUSED cl_mem_flags flags,
                               UNUSED const cl_egl_image_properties_khr *properties, cl_int *status)
{
    return make_memory(NULL, CL_MEM_OBJECT_IMAGE2D, 4096, status);
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, memory_callback callback, void *data)
{
    struct null_object *memory = (void *)handle;
    if (null_fails || !memory || memory->on_free)
        return CL_INVALID_OPERATION;
    memory->on_free = strcmp(destructors, "never") == 0 ? NULL : callback;
    memory->on_free_data = data;
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    struct null_object *kernel = make(program, status);
    if (kernel)
        kernel->text = strdup(name);
    return (cl_kernel)kernel;
}

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t size, void *value,
                       size_t *needed)
{
    const struct null_object *kernel = null_fails ? NULL : (void *)handle;
    if (kernel && name == CL_KERNEL_FUNCTION_NAME && kernel->text)
        return ANSWER_TEXT(kernel->text);
    return kernel && name == CL_KERNEL_PROGRAM ? ANSWER(void *, kernel->parent) : NO_ANSWER;
}

cl_int clGetKernelWorkGroupInfo(UNUSED cl_kernel kernel, UNUSED cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *needed)
{
    return name == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, NULL_KERNEL_LIMIT) : NO_ANSWER;
}

cl_int clEnqueueNDRangeKernel(UNUSED cl_command_queue queue, UNUSED cl_kernel kernel,
                              UNUSED cl_uint dimensions, UNUSED const size_t *offset,
                              UNUSED const size_t *global, const size_t *local,
                              UNUSED cl_uint wait_count, UNUSED const cl_event *wait_list,
                              cl_event *event)
{
    if (null_fails || (local && local[0] > NULL_KERNEL_LIMIT))
        return null_fails ? CL_INVALID_OPERATION : CL_INVALID_WORK_GROUP_SIZE;
    null_signal(event, NULL);
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
#define API(function, ...) {#function, function},
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", clGetPlatformIDs},
        {"clTerminateContextKHR", clTerminateContextKHR},
        {"clGetDeviceImageInfoQCOM", clGetDeviceImageInfoQCOM},
#include "opencl/driver/api.def"
    };
    for (size_t i = 0; name && i < COUNT_OF(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].address;
    }
    return NULL;
}

/* A tail call to itself, which leaves no trace of the driver on the stack. */
void *clGetExtensionFunctionAddressForPlatform(UNUSED cl_platform_id platform, const char *name)
{
    return clGetExtensionFunctionAddress(name);
}
