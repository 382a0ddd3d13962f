/* What CUDA's and HIP's errors mean, using the facts that the shim gathered with them. */
#include "formats/cuda_types.h"
#include "formats/work.h"
#include "shimreport/analyse/architectures.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/format.h"

enum apis {
    CUDA = 1,
    HIP = 2,
    BOTH = CUDA | HIP,
};

enum reach {
    PASSING,
    FATAL,  /* the program's kernels cannot run */
    STICKY, /* and every later call fails the same way */
};

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct meaning {
    enum apis apis;
    int code;
    enum reach reach;
    const char *explanation;
    const char *advice;
    const char *word;
} meanings[] = {
#include "shimreport/analyse/cuda_errors.def"
};

static enum apis api_of(const struct error *error)
{
    return strcmp(error->api, "hip") == 0 ? HIP : CUDA;
}

static const struct meaning *meaning_of(const struct error *error)
{
    int code = error_gpu_code(error);
    for (const struct meaning *row = meanings; row < meanings + COUNT_OF(meanings); row++) {
        if (row->code == code && (row->apis & api_of(error)) &&
            (!row->word || strstr(error->call, row->word)))
            return row;
    }
    return NULL;
}

bool error_is_fatal(const struct error *error)
{
    return meaning_of(error) && meaning_of(error)->reach != PASSING;
}

static enum trace_lateness lateness_of(const struct error *error)
{
    return error->diagnosis ? error->diagnosis->lateness : NOT_LATE;
}

bool error_follows_from(const struct error *later, const struct error *earlier)
{
    const struct meaning *cause = meaning_of(earlier);
    if (later->process != earlier->process || later->api != earlier->api)
        return false;
    if (lateness_of(later) == LATE_AGAIN && lateness_of(earlier) == LATE)
        return true;
    if (strcmp(later->api, "opencl") == 0)
        return false;
    if (strstr(earlier->call, "HostRegister") && strstr(later->call, "HostUnregister"))
        return true;
    return error_gpu_code(earlier) && error_gpu_code(later) == error_gpu_code(earlier) &&
           (strstr(later->call, "LastError") || (cause && cause->reach == STICKY));
}

static const char *format_version(struct pool *pool, long long version)
{
    return pool_printf(pool, "%lld.%lld", version / 1000, version % 1000 / 10);
}

static void explain_missing_code(struct pool *pool, struct error *error)
{
    unsigned capability = (unsigned)error_fact(error, "capability", 0);
    bool is_ptx = error_gpu_code(error) == GPU_UNSUPPORTED_PTX;
    g_autoptr(GString) text = g_string_new(error->explanation);
    if (error->codes && error->codes->len > 0)
        g_string_append_printf(text, " %s holds %s.",
                               error->code_file ? base_name(error->code_file) : "The module",
                               codes_listed(pool, error->codes));
    if (capability > 0)
        g_string_append_printf(text, " The device has compute capability %u.%u.", capability / 10,
                               capability % 10);
    if (is_ptx && error_fact(error, "driver", 0) > 0)
        g_string_append_printf(text, " The driver goes up to CUDA %s.",
                               format_version(pool, error_fact(error, "driver", 0)));
    error->explanation = pool_string(pool, text->str);
    if (capability > 0)
        error->advice = pool_printf(pool, "%s%s", advice_to_build_for(pool, capability),
                                    is_ptx ? " Or update the driver." : "");
}

static bool is_launch(const struct error *error)
{
    return error_fact(error, "threads", -1) >= 0 || strstr(error->call, "LaunchKernel");
}

/* The driver calls such a launch an invalid value, and some runtimes an invalid configuration. */
static void explain_launch(struct pool *pool, struct error *error)
{
    long long threads = error_fact(error, "threads", 0);
    long long limit = error_fact(error, "block-threads", 0);
    error->explanation =
        limit > 0 && threads > limit
            ? pool_printf(pool, "The block has %lld threads, and the device allows %lld.", threads,
                          limit)
            : "The launch's grid or block is empty or too large, it asks for too much shared "
              "memory, or an argument is missing.";
    error->advice =
        pool_printf(pool, "The kernel did not run. Check %sGetLastError after each launch.",
                    api_of(error) == HIP ? "hip" : "cuda");
}

/* Registers are handed out to each thread in eights, and to a block four warps at a time. */
static void explain_resources(struct pool *pool, struct error *error)
{
    long long registers = CLAMP(error_fact(error, "registers", 0), 0, 1 << 16);
    long long threads = CLAMP(error_fact(error, "threads", 0), 0, 1 << 24);
    long long limit = error_fact(error, "block-registers", 0);
    long long kernel_limit = error_fact(error, "kernel-threads", 0);
    long long each = ROUND_UP(registers, 8);
    long long places = ROUND_UP(threads, 128);
    long long needed = each * places;
    if (needed == 0 || limit <= 0)
        return;
    if (needed > limit) {
        const char *rounded = each == registers ? "" : pool_printf(pool, " (given as %lld)", each);
        const char *counted =
            places == threads ? "" : pool_printf(pool, " (counted as %lld)", places);
        error->explanation = pool_printf(
            pool,
            "The launch needs more registers than a block may have. %lld threads%s with %lld "
            "registers each%s need %s, and the device allows %s.",
            threads, counted, registers, rounded, format_number(pool, (uint64_t)needed),
            format_number(pool, (uint64_t)limit));
        error->advice = pool_printf(pool,
                                    "Launch at most %lld threads to a block, or build with "
                                    "__launch_bounds__(%lld) or -maxrregcount=%lld.",
                                    limit / each / 128 * 128, threads, limit / places / 8 * 8);
    } else if (kernel_limit > 0 && threads > kernel_limit) {
        error->explanation =
            pool_printf(pool, "The block has %lld threads, and this kernel allows %lld.", threads,
                        kernel_limit);
        error->advice = pool_printf(
            pool, "Launch at most %lld threads to a block, or raise its __launch_bounds__.",
            kernel_limit);
    } else {
        error->explanation = "The launch lacks a resource, although its registers fit. Most often "
                             "its arguments are too many, or of the wrong size.";
        error->advice = "Compare the arguments with the kernel's parameters, such as a 64-bit "
                        "value that is given for an int.";
    }
}

static bool has_device_named(const struct report *report, const char *word)
{
    FOR_EACH (const struct device, device, report->devices) {
        if (strstr(device->name, word))
            return true;
    }
    return false;
}

static bool is_on_a_tegra(const struct report *report, const struct error *error)
{
    static const char *const names[] = {"Tegra", "Xavier", "Orin", "Thor"};
    bool is_tegra = gpu_is_tegra((unsigned)error_fact(error, "capability", 0));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        is_tegra |= has_device_named(report, names[i]);
    return is_tegra;
}

static void explain_unsupported(const struct report *report, struct error *error)
{
    if (has_device_named(report, "ZLUDA"))
        error->advice = "On ZLUDA try another version, or build the program with HIP for ROCm.";
    else if (is_on_a_tegra(report, error))
        error->advice = "A Jetson may lack features of desktop GPUs, such as IPC for memory. "
                        "NVIDIA's note \"CUDA for Tegra\" lists them, and what to use instead.";
}

/* The driver has this one code for whatever keeps it from starting. */
static void explain_failure_to_start(struct error *error)
{
    error->explanation =
        "The driver could not start. Most often the user may not open the GPU's device nodes, or a "
        "kernel module such as nvidia_uvm is not loaded.";
    error->advice = "shimreport doctor checks the nodes and their permissions. On a Jetson, join "
                    "the group video.";
}

static bool had_not_started(const struct error *error)
{
    return strcmp(error->call, "cuInit") == 0 || !(error->process->work_signs & SIGN_FOUND_DEVICE);
}

static void explain_driver(struct pool *pool, struct error *error)
{
    long long driver = error_fact(error, "driver", -1);
    long long runtime = error_fact(error, "runtime", 0);
    if (driver == 0) {
        error->explanation = "No NVIDIA driver is installed: libcuda.so.1 could not be loaded.";
        error->advice =
            "Install the driver. A container must be given it, as with docker --gpus all.";
    } else if (driver > 0 && runtime > 0) {
        error->explanation = pool_printf(
            pool,
            "The driver is too old: it goes up to CUDA %s, and the program was built with %s.",
            format_version(pool, driver), format_version(pool, runtime));
        error->advice = "Update the driver, or build with an older toolkit.";
    }
}

static void add_particulars(struct pool *pool, struct error *error)
{
    const char *library = error->facts ? strstr(error->facts, "library=") : NULL;
    if (error->diagnosis && error->diagnosis->cause)
        error->explanation =
            pool_printf(pool, "%s %s", error->explanation, error->diagnosis->cause);
    if (library)
        error->explanation = pool_printf(pool, "%s It is %.*s.", error->explanation,
                                         (int)strcspn(library + 8, "\n"), library + 8);
    if (error_fact(error, "devices", -1) >= 0)
        error->explanation =
            pool_printf(pool, "There is no device %lld: the machine has %lld, counted from 0.",
                        error_fact(error, "ordinal", 0), error_fact(error, "devices", 0));
    if (error_fact(error, "requested", 0) > 0)
        error->explanation =
            pool_printf(pool, "%s The call asked for %s.", error->explanation,
                        format_bytes(pool, (uint64_t)error_fact(error, "requested", 0)));
    if (error_fact(error, "budget", 0) > 0)
        error->explanation =
            pool_printf(pool, "%s GPUSHIM_MEMORY_BUDGET allows %s.", error->explanation,
                        format_bytes(pool, (uint64_t)error_fact(error, "budget", 0)));
    else if (error_fact(error, "device_memory", 0) > 0 && !strstr(error->call, "Host"))
        error->explanation =
            pool_printf(pool, "%s The device has %s in all.", error->explanation,
                        format_bytes(pool, (uint64_t)error_fact(error, "device_memory", 0)));
}

static void explain_with_cuda_facts(const struct report *report, struct error *error, int code)
{
    if (code == GPU_NO_KERNEL_IMAGE || code == GPU_UNSUPPORTED_PTX)
        explain_missing_code(report->pool, error);
    else if (code == GPU_TOO_MANY_RESOURCES)
        explain_resources(report->pool, error);
    else if (code == GPU_INSUFFICIENT_DRIVER)
        explain_driver(report->pool, error);
    else if (code == GPU_NOT_SUPPORTED)
        explain_unsupported(report, error);
    else if (code == GPU_UNKNOWN && had_not_started(error))
        explain_failure_to_start(error);
    else if (code == GPU_OUT_OF_MEMORY && error->process->peak_bytes == 0)
        error->advice = "The program held none, so the call asks for too much, or other processes "
                        "have the memory. GPUSHIM_SPILL=2G lets system memory stand in, slowly.";
}

void explain_cuda_error(const struct report *report, struct error *error)
{
    const struct meaning *meaning = meaning_of(error);
    error->explanation = starts_with(error->call, "nvrtc")
                             ? "The compiler rejected the program or its options."
                             : "The driver refused the call.";
    if (!meaning)
        return;
    error->explanation = meaning->explanation;
    error->advice = meaning->advice;
    if ((meaning->code == GPU_INVALID_VALUE || meaning->code == GPU_INVALID_CONFIGURATION) &&
        is_launch(error))
        explain_launch(report->pool, error);
    else if (api_of(error) == CUDA && !meaning->word)
        explain_with_cuda_facts(report, error, meaning->code);
    add_particulars(report->pool, error);
}
