#include "cuda/driver/failures.h"

#include "cuda/driver/devices.h"
#include "formats/cuda_codes.h"
#include "record/failures.h"
#include "record/pending_launches.h"

static const char *name_of(const struct cuda_call *call, int status)
{
    const char *name = cuda_error_name(call, cuda_library_status(call, status));
    /* Every call fails with these two, even the one that asks for their names. */
    if (name || call->api != API_CUDA_DRIVER)
        return name;
    if (status == GPU_UNLOADING)
        return "CUDA_ERROR_DEINITIALIZED";
    return status == GPU_STUB_LIBRARY ? "CUDA_ERROR_STUB_LIBRARY" : NULL;
}

/* Runtimes ask these questions of the driver, and tidy up at exit after it has shut down. */
static bool is_routine(const struct cuda_call *call, int status)
{
    return call->api == API_CUDA_DRIVER &&
           ((status == GPU_NOT_FOUND && cuda_has_trait(call, TRAIT_LOOKUP)) ||
            (status == GPU_NO_CONTEXT && cuda_has_trait(call, TRAIT_ASKS_DEVICE)) ||
            (status == GPU_UNLOADING && cuda_has_trait(call, TRAIT_FREES)));
}

static void add_versions(struct cuda_call *call, int status)
{
    int driver = 0;
    int runtime = 0;
    /*
     * A runtime unloads a driver that it cannot use, but remembers its version. Should these two
     * fail, it is with the error that the program's call has just left.
     */
    bool asks_runtime = status == GPU_INSUFFICIENT_DRIVER && call->api == API_CUDA_RUNTIME &&
                        !cuda_has_trait(call, TRAIT_LAST_ERROR);
    if (DRIVER(call, cuDriverGetVersion, &driver) == GPU_SUCCESS)
        text_printf(&call->facts, "driver=%d\n", driver);
    else if (asks_runtime) {
        LIBRARY(call, cudaDriverGetVersion, &driver);
        text_printf(&call->facts, "driver=%d\n", driver);
    }
    if (asks_runtime && LIBRARY(call, cudaRuntimeGetVersion, &runtime) == GPU_SUCCESS)
        text_printf(&call->facts, "runtime=%d\n", runtime);
}

static void add_capability(struct cuda_call *call)
{
    int device = cuda_place(call).device;
    int major = 0;
    int minor = 0;
    if (DRIVER(call, cuDeviceGetAttribute, &major, ATTRIBUTE_MAJOR, device) == GPU_SUCCESS &&
        DRIVER(call, cuDeviceGetAttribute, &minor, ATTRIBUTE_MINOR, device) == GPU_SUCCESS)
        text_printf(&call->facts, "capability=%d\n", 10 * major + minor);
}

/* All are facts of NVIDIA's driver. */
static void add_facts(struct cuda_call *call, int status)
{
    bool is_about_code = status == GPU_NO_KERNEL_IMAGE || status == GPU_UNSUPPORTED_PTX;
    size_t memory = 0;
    if (is_about_code || status == GPU_INSUFFICIENT_DRIVER)
        add_versions(call, status);
    if (is_about_code || status == GPU_NOT_SUPPORTED || status == GPU_UNKNOWN)
        add_capability(call);
    /* The advice goes by its name, and nothing may have been allocated on it yet. */
    if (status == GPU_NOT_SUPPORTED)
        cuda_record_device(call, cuda_place(call).device);
    if (status == GPU_OUT_OF_MEMORY &&
        DRIVER(call, cuDeviceTotalMem_v2, &memory, cuda_place(call).device) == GPU_SUCCESS)
        text_printf(&call->facts, "device_memory=%zu\n", memory);
}

/* A kernel's fault ends its whole context, and is reported by whichever call comes next. */
static struct diagnosis *diagnose_kernel_fault(const struct cuda_call *call, int status)
{
    struct diagnosis *diagnosis = NULL;
    if (cuda_code_ends_process(call->base.binding->call.name, status)) {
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
    if (!is_nvrtc && call->api != API_HIP)
        add_facts(call, status);
    const char *name = name_of(call, status);
    struct diagnosis *diagnosis = diagnose_kernel_fault(call, status);
    struct failure failure = {
        .code = cuda_library_status(call, status),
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
