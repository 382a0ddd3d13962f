/*
 * A simulated board: an OpenCL driver that runs real kernels on PoCL, but answers and refuses as
 * the profile in $SIMBOARD does. Every PoCL object points at one dispatch table, which this edits.
 * With $SIMBOARD_LOG set, it lists builds and launches there, as a witness that is not the shim.
 * While there is a FIFO at $SIMBOARD_GATE, its compiler waits for a writer to open and close that.
 */
#include "base/base.h"
#include "base/hash.h"
#include "drivers/profiles.h"
#include "formats/opencl_types.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct profile board;
static cl_icd_dispatch pocl;
static cl_platform_id platform;
static _Atomic size_t allocated;

PRINTF_LIKE(1) static void witness(const char *format, ...)
{
    const char *path = getenv("SIMBOARD_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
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

#define ANSWER(type, data) answer(&(type){(type)(data)}, sizeof(type), size, value, needed)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, size, value, needed)

static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t size, void *value,
                                size_t *needed)
{
    if (board.device && (name == CL_PLATFORM_NAME || name == CL_PLATFORM_VENDOR))
        return ANSWER_TEXT(name == CL_PLATFORM_NAME ? "Simulated board" : board.vendor);
    if (board.device && name == CL_PLATFORM_VERSION)
        return ANSWER_TEXT("OpenCL 1.2 simulated");
    return pocl.clGetPlatformInfo(id, name, size, value, needed);
}

static cl_device_type type_in_pocl(cl_device_type type)
{
    if (type == CL_DEVICE_TYPE_CPU)
        return CL_DEVICE_TYPE_ACCELERATOR; /* of which there is none */
    return type & CL_DEVICE_TYPE_GPU ? CL_DEVICE_TYPE_ALL : type;
}

static cl_int get_device_ids(cl_platform_id id, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return pocl.clGetDeviceIDs(id, type_in_pocl(type), room, devices, count);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, context_notifier notify, void *data,
                                           cl_int *status)
{
    return pocl.clCreateContextFromType(properties, type_in_pocl(type), notify, data, status);
}

static cl_int get_board_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                             size_t *needed)
{
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(board.device);
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT(board.vendor);
    case CL_DRIVER_VERSION:
        return ANSWER_TEXT(board.driver);
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 1.2 ");
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER_TEXT("OpenCL C 1.2 ");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(
            "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_global_int32_base_atomics "
            "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
            "cl_khr_local_int32_extended_atomics");
    case CL_DEVICE_HALF_FP_CONFIG:
        return CL_INVALID_VALUE;
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return ANSWER(cl_ulong, 0);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, board.vendor_id);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, board.units);
    case CL_DEVICE_ADDRESS_BITS:
        return ANSWER(cl_uint, 32);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, board.local_memory);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, board.memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, board.memory / 2);
    default:
        return pocl.clGetDeviceInfo(id, name, size, value, needed);
    }
}

static cl_int get_device_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                              size_t *needed)
{
    if (name == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        return ANSWER(size_t, board.group);
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        return answer(board.items, sizeof board.items, size, value, needed);
    return (board.device ? get_board_info : pocl.clGetDeviceInfo)(id, name, size, value, needed);
}

static bool source_has(cl_program program, const char *word)
{
    size_t size = 0;
    pocl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(1, size + 1);
    pocl.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    bool has = source && strstr(source, word);
    free(source);
    return has;
}

struct name {
    char text[256];
};

static struct name name_of(cl_kernel kernel)
{
    struct name name = {""};
    pocl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name.text, name.text, NULL);
    return name;
}

static cl_program program_of(cl_kernel kernel)
{
    cl_program program = NULL;
    pocl.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    return program;
}

static void crash_at(enum compiler_stage stage, cl_program program)
{
    if (board.compiler_crashes == stage && source_has(program, "gpushim"))
        abort();
    if (board.compiler_exits == stage && source_has(program, "gpushim"))
        exit(1);
}

static size_t limit_of(cl_kernel kernel)
{
    if (board.tight_limit && source_has(program_of(kernel), "gpushim"))
        return board.tight_limit;
    size_t pick = hash_string(0, name_of(kernel).text) % COUNT_OF(board.kernel_limits);
    return board.limit ? board.limit : board.kernel_limits[pick];
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *needed)
{
    cl_int status = pocl.clGetKernelWorkGroupInfo(kernel, id, name, size, value, needed);
    return status == CL_SUCCESS && name == CL_KERNEL_WORK_GROUP_SIZE
               ? ANSWER(size_t, limit_of(kernel))
               : status;
}

static cl_int judge(cl_kernel kernel, cl_uint dimensions, const size_t *local)
{
    size_t size = 1;
    for (cl_uint i = 0; i < dimensions; i++) {
        if (local[i] > board.items[i])
            return CL_INVALID_WORK_ITEM_SIZE;
        size *= local[i];
    }
    if (size > board.group || (board.real_limit && size > board.real_limit))
        return CL_INVALID_WORK_GROUP_SIZE;
    return size > limit_of(kernel) ? board.too_large : CL_SUCCESS;
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    crash_at(STAGE_LAUNCH, program_of(kernel));
    cl_device_id device = NULL;
    size_t required[3] = {0};
    pocl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    pocl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                  sizeof required, required, NULL);
    if (!local && required[0] > 0 && board.needs_local)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (!local && required[0] > 0)
        local = required;
    bool is_judged = local && dimensions <= 3 && !board.unrestricted;
    cl_int status = is_judged ? judge(kernel, dimensions, local) : CL_SUCCESS;
    if (status != CL_SUCCESS && board.crashes)
        abort();
    if (status != CL_SUCCESS && board.hangs)
        pause();
    if (board.exhausted)
        status = CL_OUT_OF_RESOURCES;
    if (status == CL_SUCCESS)
        status = pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                             wait_count, wait_list, event);
    witness("%s %s\n", status == CL_SUCCESS ? "ran" : "refused", name_of(kernel).text);
    if (status != CL_SUCCESS && board.silent)
        return pocl.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    return status;
}

static void wait_at_gate(void)
{
    const char *path = getenv("SIMBOARD_GATE");
    FILE *gate = path ? fopen(path, "re") : NULL;
    if (!gate)
        return;
    while (fgetc(gate) != EOF)
        continue;
    fclose(gate);
}

struct background_build {
    cl_program program;
    char *options;
    program_callback callback;
    void *data;
};

static void *run_in_background(void *context)
{
    struct background_build *build = context;
    wait_at_gate();
    pocl.clBuildProgram(build->program, 0, NULL, build->options, NULL, NULL);
    build->callback(build->program, build->data);
    pocl.clReleaseProgram(build->program);
    free(build->options);
    free(build);
    return NULL;
}

static cl_int build_in_background(struct background_build model)
{
    pthread_t thread;
    struct background_build *build = malloc(sizeof *build);
    if (!build)
        abort();
    *build = model;
    pocl.clRetainProgram(build->program);
    pthread_create(&thread, NULL, run_in_background, build);
    pthread_detach(thread);
    return CL_SUCCESS;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback callback, void *data)
{
    bool is_probe = source_has(program, "gpushim_took");
    witness("built %s\n", is_probe ? "probe" : source_has(program, "kernel") ? "source" : "binary");
    if (board.fragile && is_probe)
        return CL_BUILD_PROGRAM_FAILURE;
    if (board.asynchronous && callback)
        return build_in_background(
            (struct background_build){program, strdup(options ? options : ""), callback, data});
    wait_at_gate();
    crash_at(STAGE_BUILD, program);
    cl_int status = pocl.clBuildProgram(program, count, devices, options, callback, data);
    return board.rebuilds && status == CL_INVALID_OPERATION ? CL_SUCCESS : status;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    crash_at(STAGE_KERNEL, program);
    return pocl.clCreateKernel(program, name, status);
}

static void give_back(cl_mem buffer, void *size)
{
    (void)buffer;
    allocated -= (size_t)size;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (board.memory && allocated + size > board.memory) {
        if (status)
            *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer = pocl.clCreateBuffer(context, flags, size, host, status);
    if (buffer &&
        pocl.clSetMemObjectDestructorCallback(buffer, give_back, (void *)size) == CL_SUCCESS)
        allocated += size;
    return buffer;
}

_Noreturn static void give_up(const char *problem, const char *what)
{
    fprintf(stderr, "simboard: %s: %s\n", problem, what);
    abort();
}

static void apply_option(const char *option)
{
#define OPTION(field)            \
    {                            \
#field "=", &board.field \
    }
    const struct {
        const char *name;
        size_t *value;
    } options[] = {OPTION(limit),         OPTION(units),        OPTION(real_limit),
                   OPTION(tight_limit),   OPTION(unrestricted), OPTION(silent),
                   OPTION(fragile),       OPTION(exhausted),    OPTION(memory),
                   OPTION(crashes),       OPTION(hangs),        OPTION(needs_local),
                   OPTION(asynchronous),  OPTION(rebuilds),     OPTION(compiler_crashes),
                   OPTION(compiler_exits)};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (starts_with(option, options[i].name)) {
            *options[i].value = strtoul(option + strlen(options[i].name), NULL, 10);
            return;
        }
    }
    give_up("no such option", option);
}

static void choose_board(void)
{
    char words[256];
    char *rest;
    const char *choice = getenv("SIMBOARD");
    snprintf(words, sizeof words, "%s", choice && *choice ? choice : "coral");
    const char *name = strtok_r(words, ",", &rest);
    for (size_t i = 0; name && i < COUNT_OF(profiles); i++) {
        if (strcmp(name, profiles[i].name) == 0)
            board = profiles[i];
    }
    if (!board.name)
        give_up("no such board", words);
    for (const char *option; (option = strtok_r(NULL, ",", &rest));)
        apply_option(option);
}

static void take_over_pocl(void)
{
    void *library = dlopen("libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        give_up("cannot load PoCL", dlerror());
    __typeof__(&clGetExtensionFunctionAddress) look_up =
        dlsym(library, "clGetExtensionFunctionAddress");
    ((clIcdGetPlatformIDsKHR_fn)look_up("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    size_t into_page = (uintptr_t)table % (size_t)getpagesize();
    mprotect((char *)table - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE);
    pocl = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_device_ids;
    table->clCreateContextFromType = create_context_from_type;
    table->clGetDeviceInfo = get_device_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = enqueue_kernel;
    table->clBuildProgram = build_program;
    table->clCreateKernel = create_kernel;
    table->clCreateBuffer = create_buffer;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (!platform) {
        choose_board();
        take_over_pocl();
    }
    if (platforms && room > 0)
        platforms[0] = platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return list_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? get_platform_info : NULL;
}
