/* Records a failed call, with the facts that will be needed to explain it. */
#include "record/failures.h"
#include "cuda/devices.h"

static const char *name_of(const struct cuda_call *call, int status)
{
    const struct binding *binding = call->binding;
    static const char *const getters[] = {"cuGetErrorName", "cudaGetErrorName", "hipGetErrorName",
                                          "nvrtcGetErrorString"};
    void *getter = module_symbol(&binding->module, getters[binding->layer]).address;
    const char *name = NULL;
    if (getter && binding->layer == LAYER_DRIVER)
        ((int (*)(int, const char **))getter)(status, &name);
    else if (getter)
        name = ((const char *(*)(int))getter)(status);
    /* Every call fails with these two, even the one that asks for their names. */
    if (!name && status == GPU_UNLOADING && binding->layer == LAYER_DRIVER)
        return "CUDA_ERROR_DEINITIALIZED";
    return !name && status == GPU_STUB_LIBRARY ? "CUDA_ERROR_STUB_LIBRARY" : name;
}

/* Runtimes ask these questions of the driver, and tidy up at exit after it has shut down. */
static bool is_routine(const struct binding *binding, int status)
{
    static const struct {
        short status;
        char part_of_name[14];
    } routine[] = {{GPU_NOT_FOUND, "GetProcAddr"}, {GPU_NO_CONTEXT, "CtxGetDevice"},
                   {GPU_UNLOADING, "Release"},     {GPU_UNLOADING, "Unload"},
                   {GPU_UNLOADING, "Destroy"},     {GPU_UNLOADING, "Free"}};
    for (size_t i = 0; binding->layer == LAYER_DRIVER && i < COUNT_OF(routine); i++) {
        if (routine[i].status == status && strstr(binding->call.name, routine[i].part_of_name))
            return true;
    }
    return false;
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
        if (ASK_DRIVER(call, "cuDriverGetVersion", (word)&driver) != GPU_SUCCESS)
            ASK_PEER(call, "DriverGetVersion", (word)&driver);
        text_printf(&call->facts, "driver=%d\n", driver);
    }
    if (status == GPU_INSUFFICIENT_DRIVER && call->binding->layer == LAYER_RUNTIME &&
        ASK_PEER(call, "RuntimeGetVersion", (word)&runtime) == GPU_SUCCESS)
        text_printf(&call->facts, "runtime=%d\n", runtime);

    word device = is_about_code ? (word)cuda_place(call).device : 0;
    if (is_about_code &&
        ASK_DRIVER(call, "cuDeviceGetAttribute", (word)&major, ATTRIBUTE_MAJOR, device) ==
            GPU_SUCCESS &&
        ASK_DRIVER(call, "cuDeviceGetAttribute", (word)&minor, ATTRIBUTE_MINOR, device) ==
            GPU_SUCCESS)
        text_printf(&call->facts, "capability=%d\n", 10 * major + minor);
}

void cuda_record_failure(struct cuda_call *call, int status)
{
    const char *function = call->binding->call.name;
    bool is_nvrtc = call->binding->layer == LAYER_NVRTC;
    if (is_routine(call->binding, status))
        return;
    if (!is_nvrtc)
        add_facts(call, status);
    struct failure failure = {
        .code = status,
        .code_name = name_of(call, status),
        .subject = call->subject,
        .detail = call->log.data,
        .facts = call->facts.data,
        .is_out_of_memory =
            status == GPU_OUT_OF_MEMORY && !is_nvrtc && !strstr(function, "LastError"),
        /* Runtimes probe with queries, and late destructors find CUDA already shut down. */
        .is_quiet = strstr(function, "LastError") || (status == GPU_UNLOADING && !is_nvrtc) ||
                    (strstr(function, "GetAttribute") && call->binding->layer == LAYER_DRIVER),
    };
    failure_record(&call->origin, &failure);
}
