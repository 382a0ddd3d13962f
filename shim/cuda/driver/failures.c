#include "cuda/driver/failures.h"

#include "cuda/driver/devices.h"
#include "record/failures.h"
#include "record/pending_launches.h"
#include "runtime/symbols.h"

static const char *name_of(const struct cuda_call *call, int status)
{
    static const char *const getters[API_COUNT] = {
        [API_CUDA_DRIVER] = "cuGetErrorName",
        [API_CUDA_RUNTIME] = "cudaGetErrorName",
        [API_HIP] = "hipGetErrorName",
        [API_NVRTC] = "nvrtcGetErrorString",
    };
    void *getter = module_symbol(&call->base.binding->module, getters[call->api]).address;
    const char *name = NULL;
    if (getter && call->api == API_CUDA_DRIVER)
        ((int (*)(int, const char **))getter)(status, &name);
    else if (getter)
        name = ((const char *(*)(int))getter)(status);
    /* Every call fails with these two, even the one that asks for their names. */
    if (!name && status == GPU_UNLOADING && call->api == API_CUDA_DRIVER)
        return "CUDA_ERROR_DEINITIALIZED";
    return !name && status == GPU_STUB_LIBRARY ? "CUDA_ERROR_STUB_LIBRARY" : name;
}

/* Runtimes ask these questions of the driver, and tidy up at exit after it has shut down. */
static bool is_routine(const struct cuda_call *call, int status)
{
    return call->api == API_CUDA_DRIVER &&
           ((status == GPU_NOT_FOUND && cuda_has_trait(call, TRAIT_LOOKUP)) ||
            (status == GPU_NO_CONTEXT && cuda_has_trait(call, TRAIT_ASKS_DEVICE)) ||
            (status == GPU_UNLOADING && cuda_has_trait(call, TRAIT_FREES)));
}

static void add_facts(struct cuda_call *call, int status)
{
    int driver = 0;
    int runtime = 0;
    int major = 0;
    int minor = 0;
    bool is_about_code = status == GPU_NO_KERNEL_IMAGE || status == GPU_UNSUPPORTED_PTX;
    if (is_about_code || status == GPU_INSUFFICIENT_DRIVER) {
        /* A runtime unloads a driver that it cannot use, but remembers its version. */
        if (DRIVER(call, "cuDriverGetVersion", (word)&driver) != GPU_SUCCESS)
            PEER(call, "DriverGetVersion", (word)&driver);
        text_printf(&call->facts, "driver=%d\n", driver);
    }
    if (status == GPU_INSUFFICIENT_DRIVER && call->api == API_CUDA_RUNTIME &&
        PEER(call, "RuntimeGetVersion", (word)&runtime) == GPU_SUCCESS)
        text_printf(&call->facts, "runtime=%d\n", runtime);

    size_t memory = 0;
    if (status == GPU_OUT_OF_MEMORY && DRIVER(call, "cuDeviceTotalMem_v2", (word)&memory,
                                              (word)cuda_place(call).device) == GPU_SUCCESS)
        text_printf(&call->facts, "device_memory=%zu\n", memory);

    word device = is_about_code ? (word)cuda_place(call).device : 0;
    if (is_about_code &&
        DRIVER(call, "cuDeviceGetAttribute", (word)&major, ATTRIBUTE_MAJOR, device) ==
            GPU_SUCCESS &&
        DRIVER(call, "cuDeviceGetAttribute", (word)&minor, ATTRIBUTE_MINOR, device) == GPU_SUCCESS)
        text_printf(&call->facts, "capability=%d\n", 10 * major + minor);
}

/* A kernel's fault ends its whole context, and is reported by whichever call comes next. */
static struct diagnosis *diagnose_kernel_fault(int status, const char *name)
{
    static const char *const old_names[] = {"cudaErrorLaunchFailure", "cudaErrorLaunchTimeout",
                                            "cudaErrorIllegalAddress"};
    bool is_fault = status == GPU_ILLEGAL_ADDRESS || status == GPU_LAUNCH_TIMEOUT ||
                    status == GPU_ASSERT ||
                    (status >= GPU_STACK_ERROR && status <= GPU_LAUNCH_FAILED);
    for (size_t i = 0; name && i < COUNT_OF(old_names); i++)
        is_fault |= strcmp(name, old_names[i]) == 0;
    struct diagnosis *diagnosis = NULL;
    if (is_fault) {
        struct blame blame = pending_blame(
            (struct launch_scope){LAUNCH_BY_CUDA, .extent = SCOPE_DEVICE}, &diagnosis);
        blame_add_names(&blame, &diagnosis);
    }
    return diagnosis;
}

void cuda_record_failure(struct cuda_call *call, int status)
{
    bool is_repeat = cuda_has_trait(call, TRAIT_LAST_ERROR);
    bool is_nvrtc = call->api == API_NVRTC;
    if (is_routine(call, status))
        return;
    if (!is_nvrtc)
        add_facts(call, status);
    const char *name = name_of(call, status);
    struct diagnosis *diagnosis = diagnose_kernel_fault(status, name);
    struct failure failure = {
        .code = status,
        .code_name = name,
        .diagnosis = diagnosis,
        .subject = call->subject,
        .detail = call->log.data,
        .facts = call->facts.data,
        .is_out_of_memory = status == GPU_OUT_OF_MEMORY && !is_nvrtc && !is_repeat,
        /* Runtimes probe with queries, and late destructors find CUDA already shut down. */
        .is_quiet = is_repeat || (status == GPU_UNLOADING && !is_nvrtc) ||
                    (cuda_has_trait(call, TRAIT_ATTRIBUTE) && call->api == API_CUDA_DRIVER),
    };
    failure_record(&call->base.origin, &failure);
    diagnosis_free(diagnosis);
}
