/*
 * Preloaded after the shim, this counts as part of the driver. It lets a test act at an exact
 * moment inside a call: the next time that an armed function is called, the action runs first.
 * It also gives the driver two cancellation points, and counts the changes of signal masks.
 * Its compiler refuses one option, and calls back before it returns.
 */
#include "base/base.h"
#include "formats/opencl_types.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

static const char *armed;
static void (*armed_action)(void);

void meddler_arm(const char *function, void (*action)(void));

void meddler_arm(const char *function, void (*action)(void))
{
    armed = function;
    armed_action = action;
}

static void meddle(const char *function)
{
    if (armed && strcmp(armed, function) == 0) {
        armed = NULL;
        armed_action();
    }
}

#define NEXT(function)                               \
    ({                                               \
        static __typeof__(&(function)) _Atomic next; \
        meddle(#function);                           \
        if (!next)                                   \
            next = dlsym(RTLD_NEXT, #function);      \
        (__typeof__(&(function)))next;               \
    })

/* A repair calls the library that the launch was going to, which must be this one. */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local,
                                        wait_count, wait_list, event);
}

cl_int clFinish(cl_command_queue queue)
{
    pthread_testcancel();
    return NEXT(clFinish)(queue);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    pthread_testcancel();
    return NEXT(clCreateBuffer)(context, flags, size, host, code);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    return NEXT(clCreateKernel)(program, name, code);
}

/* The null driver has no version, and a build is adapted only to one that is known. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed)
{
    static const char version[] = "OpenCL 1.2";
    cl_int status = NEXT(clGetDeviceInfo)(device, name, size, value, needed);
    if (status == CL_SUCCESS || name != CL_DEVICE_VERSION || (value && size < sizeof version))
        return status;
    if (value)
        memcpy(value, version, sizeof version);
    if (needed)
        *needed = sizeof version;
    return CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, program_callback callback, void *data)
{
    if (options && strstr(options, "-cl-std=CL2.0"))
        return CL_INVALID_BUILD_OPTIONS;
    cl_int status = NEXT(clBuildProgram)(program, count, devices, options, NULL, NULL);
    if (callback)
        callback(program, data);
    return status;
}

_Atomic long meddler_mask_changes;

int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    meddler_mask_changes++;
    return sigprocmask(how, set, old) == 0 ? 0 : errno;
}
