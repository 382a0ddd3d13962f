/* What CUDA's and HIP's errors mean, using the facts that the shim gathered with them. */
#include "formats/cuda_types.h"
#include "shimreport/analyse/architectures.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/format.h"

#define USE_SANITIZER                                                                         \
    "compute-sanitizer finds the line in the kernel. With CUDA_LAUNCH_BLOCKING=1 the launch " \
    "itself fails."
#define RUN_DOCTOR "shimreport doctor says what is installed."

enum reach {
    PASSING,
    FATAL,  /* the program's kernels cannot run */
    STICKY, /* and every later call fails the same way */
};

static const struct meaning {
    int code;
    enum reach reach;
    const char *explanation;
    const char *advice;
} meanings[] = {
    {1, PASSING,
     "An argument is null, out of range, or the wrong kind of pointer, so the call did nothing.",
     "Check the status of every call: after a failed copy, a kernel computes on whatever the "
     "memory held."},
    {2, PASSING, "The device ran out of memory.",
     "The peak below shows who held it. GPUSHIM_SPILL=2G lets system memory stand in, slowly."},
    {3, STICKY, "CUDA is not initialised, or was initialised before a fork.",
     "Start child processes with spawn, not fork."},
    {4, PASSING, "CUDA had already shut down, since the process was exiting.", NULL},
    {9, PASSING, "The launch's grid or block is empty, or larger than the device allows.", NULL},
    {12, PASSING, "The pitch is smaller than a row, or too large.", NULL},
    {13, PASSING, "The symbol is not a device variable of this program.", NULL},
    {21, PASSING, "The direction of the copy is not valid.", NULL},
    {34, STICKY, "The libcuda.so that was loaded is the toolkit's stub, which is only for linking.",
     "Take the stubs folder out of LD_LIBRARY_PATH, and install the NVIDIA driver."},
    {35, STICKY, "The NVIDIA driver is missing, or too old for this program.", RUN_DOCTOR},
    {46, STICKY, "The device is in exclusive use by another process.", NULL},
    {98, FATAL, "The kernel does not exist, or was not built for this device.",
     "shimreport archs lists what a binary was built for."},
    {100, STICKY, "The driver found no device.",
     "Check CUDA_VISIBLE_DEVICES, and in a container its access to the GPU."},
    {101, PASSING, "There is no such device.", "The program goes on with the device that it had."},
    {200, FATAL, "The GPU code is damaged, or not code at all.", NULL},
    {201, PASSING, "The thread has no current context, or it has been destroyed.", NULL},
    {209, FATAL, "The program has no code for this GPU.",
     "shimreport archs lists what a binary was built for."},
    {214, STICKY, "The device's memory has an error that cannot be corrected.", NULL},
    {218, FATAL, "The driver could not compile the program's PTX.", NULL},
    {222, FATAL, "The program's PTX comes from a newer toolkit than the driver.",
     "Update the driver, or build for this device."},
    {400, PASSING, "A stream, event or other handle is not valid, or belongs to another context.",
     NULL},
    {500, PASSING, "The module has no symbol of that name.",
     "A C++ kernel's name is mangled unless it is extern \"C\"."},
    {700, STICKY, "A kernel read or wrote outside its memory.", USE_SANITIZER},
    {701, FATAL, "The launch needs more registers than a block may have.", "Use smaller blocks."},
    {702, STICKY, "A kernel ran so long that the display's watchdog stopped it.",
     "Split its work into smaller launches, or use a GPU that drives no display."},
    {704, PASSING, "Peer access was already enabled.", NULL},
    {709, PASSING, "The context has been destroyed or reset.", NULL},
    {710, STICKY, "An assert failed in a kernel.", USE_SANITIZER},
    {712, PASSING, "The memory is already registered.", NULL},
    {713, PASSING, "The memory is not registered.", NULL},
    {714, STICKY, "A kernel overflowed its stack.", USE_SANITIZER},
    {715, STICKY, "A kernel ran an illegal instruction.", USE_SANITIZER},
    {716, STICKY, "A kernel used a misaligned address.", USE_SANITIZER},
    {717, STICKY, "A kernel used an instruction on the wrong kind of memory.", USE_SANITIZER},
    {718, STICKY, "A kernel jumped to an address that holds no code.", USE_SANITIZER},
    {719, STICKY, "A kernel crashed.", USE_SANITIZER},
    {800, PASSING, "The process is not permitted to do that on this machine.", NULL},
    {801, PASSING, "This driver or device does not support the operation.",
     "On ZLUDA try another version, or build the program with HIP for ROCm."},
    {803, STICKY, "The driver's library and its kernel module are of different versions.",
     "Reboot after a driver update."},
    {900, PASSING, "The call is not allowed while a stream is being captured.", NULL},
    {901, PASSING, "An earlier failure spoilt the stream capture.", NULL},
};

/* For these calls, whose names hold the word, a code has a narrower meaning. */
static const struct {
    const char *word;
    struct meaning meaning;
} meanings_by_call[] = {
    {"HostRegister",
     {801, PASSING,
      "This device cannot pin memory that the program has allocated itself. Jetsons before Xavier "
      "are like that.",
      "Allocate the memory with cudaMallocHost or cuMemHostAlloc instead, or copy it without "
      "registering it."}},
    {"cuInit",
     {999, STICKY,
      "The driver could not start. Most often the user may not open the GPU's device nodes, or a "
      "kernel module such as nvidia_uvm is not loaded.",
      "shimreport doctor checks the nodes. On a Jetson, join the group video."}},
};

/* Runtimes before 10.1 had numbers of their own, but the same names. */
static int code_of(const struct error *error)
{
    static const struct {
        const char *name;
        int code;
    } renumbered[] = {{"cudaErrorNoKernelImageForDevice", 209},
                      {"cudaErrorInvalidDevice", 101},
                      {"cudaErrorLaunchOutOfResources", 701},
                      {"cudaErrorIllegalAddress", 700},
                      {"cudaErrorLaunchFailure", 719},
                      {"cudaErrorLaunchTimeout", 702},
                      {"cudaErrorNotSupported", 801},
                      {"cudaErrorInvalidValue", 1},
                      {"cudaErrorNoDevice", 100},
                      {"cudaErrorInvalidDeviceFunction", 98}};
    for (size_t i = 0; error->name && i < COUNT_OF(renumbered); i++) {
        if (strcmp(error->name, renumbered[i].name) == 0)
            return renumbered[i].code;
    }
    return error->code;
}

static const struct meaning *meaning_of(const struct error *error)
{
    bool has_codes = strcmp(error->api, "opencl") != 0 && !starts_with(error->call, "nvrtc");
    for (size_t i = 0; has_codes && i < COUNT_OF(meanings_by_call); i++) {
        if (meanings_by_call[i].meaning.code == code_of(error) &&
            strstr(error->call, meanings_by_call[i].word))
            return &meanings_by_call[i].meaning;
    }
    for (size_t i = 0; has_codes && i < COUNT_OF(meanings); i++) {
        if (meanings[i].code == code_of(error))
            return &meanings[i];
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
    if (later->code == earlier->code)
        return strstr(later->call, "LastError") || (cause && cause->reach == STICKY);
    /* A failed allocation leaves a null pointer, and the copies to it fail next. */
    return code_of(earlier) == GPU_OUT_OF_MEMORY && code_of(later) == GPU_INVALID_VALUE &&
           (strstr(later->call, "Memcpy") || strstr(later->call, "Memset"));
}

static const char *format_version(struct pool *pool, long long version)
{
    return pool_printf(pool, "%lld.%lld", version / 1000, version % 1000 / 10);
}

static void explain_missing_code(struct pool *pool, struct error *error)
{
    unsigned capability = (unsigned)error_fact(error, "capability", 0);
    bool is_ptx = code_of(error) == GPU_UNSUPPORTED_PTX;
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

/* The driver calls a launch of an impossible shape an invalid value. */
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
    error->advice = "The kernel did not run. Check cudaGetLastError after each launch.";
}

/* Registers are handed out to each thread in eights, and to a block four warps at a time. */
static void explain_registers(struct pool *pool, struct error *error)
{
    long long registers = CLAMP(error_fact(error, "registers", 0), 0, 1 << 16);
    long long threads = CLAMP(error_fact(error, "threads", 0), 0, 1 << 24);
    long long limit = error_fact(error, "block-registers", 0);
    long long each = ROUND_UP(registers, 8);
    long long places = ROUND_UP(threads, 128);
    long long needed = each * places;
    if (needed == 0 || limit <= 0 || needed <= limit)
        return;
    const char *rounded = each == registers ? "" : pool_printf(pool, " (given as %lld)", each);
    const char *counted = places == threads ? "" : pool_printf(pool, " (counted as %lld)", places);
    error->explanation = pool_printf(
        pool, "%s %lld threads%s with %lld registers each%s need %s, and the device allows %s.",
        error->explanation, threads, counted, registers, rounded,
        format_number(pool, (uint64_t)needed), format_number(pool, (uint64_t)limit));
    error->advice =
        pool_printf(pool,
                    "Launch at most %lld threads to a block, or build with __launch_bounds__(%lld) "
                    "or -maxrregcount=%lld.",
                    limit / each / 128 * 128, threads, limit / places / 8 * 8);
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
    if (strcmp(error->api, "hip") == 0) { /* the advice, and the driver's troubles, are NVIDIA's */
        error->advice = NULL;
        if (meaning->code == GPU_INSUFFICIENT_DRIVER)
            error->explanation = "The ROCm driver is missing, or too old for this program.";
    } else if (meaning->code == GPU_NO_KERNEL_IMAGE || meaning->code == GPU_UNSUPPORTED_PTX) {
        explain_missing_code(report->pool, error);
    } else if (meaning->code == GPU_TOO_MANY_RESOURCES) {
        explain_registers(report->pool, error);
    } else if (meaning->code == GPU_INVALID_VALUE && error_fact(error, "threads", -1) >= 0) {
        explain_launch(report->pool, error);
    } else if (meaning->code == GPU_INSUFFICIENT_DRIVER) {
        explain_driver(report->pool, error);
    } else if (meaning->code == GPU_OUT_OF_MEMORY && error->process->peak_bytes == 0) {
        error->advice = "The program held none, so the call asks for too much, or other processes "
                        "have the memory. GPUSHIM_SPILL=2G lets system memory stand in, slowly.";
    }
    add_particulars(report->pool, error);
}
