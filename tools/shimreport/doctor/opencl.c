/* Finds the OpenCL drivers and devices, and judges what the probes tell of them. */
#include "base/files.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/doctor/opencl_probes.h"
#include "shimreport/words.h"

enum {
    TYPE_CPU = 2,
    LARGEST_PROBE = 8192,
};

static void check_vendor(struct checkup *checkup, const char *origin, const char *name)
{
    struct findings loading = isolate(checkup, probe_library, name);
    checkup_fact(checkup, "ICD %s: %s", origin, name);
    if (loading.mishap || *told(loading, "unloadable"))
        checkup_problem(checkup, "The driver that %s names cannot be loaded: %s.", origin,
                        loading.mishap ? loading.mishap : told(loading, "unloadable"));
}

static void check_vendor_file(struct checkup *checkup, const char *path)
{
    SCOPED_TEXT(name);
    if (file_read(path, &name, NULL))
        check_vendor(checkup, path, g_strstrip(name.data));
    else
        checkup_problem(checkup, "%s cannot be read: %s.", path, g_strerror(errno));
}

/* Returns where it looked, if it found none. */
static const char *check_vendors(struct checkup *checkup)
{
    const char *chosen = g_getenv("OCL_ICD_VENDORS");
    const char *place = chosen && *chosen ? chosen : "/etc/OpenCL/vendors";
    glob_t files;
    if (place == chosen && !g_file_test(place, G_FILE_TEST_IS_DIR)) {
        if (g_str_has_suffix(place, ".icd"))
            check_vendor_file(checkup,
                              strchr(place, '/')
                                  ? place
                                  : pool_printf(checkup->pool, "/etc/OpenCL/vendors/%s", place));
        else
            check_vendor(checkup, "OCL_ICD_VENDORS", place);
        return NULL;
    }
    if (!file_find(place, "*.icd", &files))
        return place;
    for (size_t i = 0; i < files.gl_pathc; i++)
        check_vendor_file(checkup, files.gl_pathv[i]);
    globfree(&files);
    return NULL;
}

static void check_extension(struct checkup *checkup, struct findings device, struct probe probe,
                            const char *extension)
{
    const char *name = told(device, "name");
    if (!strstr(told(device, "extensions"), extension))
        return;
    struct findings trial = isolate(checkup, probe_extensions, &probe);
    const char *trouble =
        trial.mishap ? pool_printf(checkup->pool, "the driver %s when it was tried", trial.mishap)
                     : told(trial, "trouble");
    if (!*trouble)
        return;
    checkup_problem(checkup, "%s lists %s, but %s.", name, extension, trouble);
    checkup_rule(checkup, pool_printf(checkup->pool, "%s is not usable", extension), name);
    g_string_append_printf(checkup->rules, "hide-extension = %s\n", extension);
}

struct verdict {
    size_t limit;       /* the largest group that works for every probe */
    bool is_overstated; /* the driver reports more than works */
    bool fails_late;
};

static void try_sizes(struct checkup *checkup, const char *name, struct probe probe,
                      struct verdict *verdict)
{
    struct findings trial = isolate(checkup, probe_group_sizes, &probe);
    size_t works = told_number(trial, "works");
    size_t reported = told_number(trial, "reported");
    const char *trying = told(trial, "trying");
    if (trial.mishap)
        checkup_problem(checkup, "The driver of %s %s %s.", name, trial.mishap,
                        *trying ? pool_printf(checkup->pool, "on a group of %s", trying)
                                : "while building a kernel");
    else if (works == 0)
        checkup_problem(checkup, "%s cannot %s the %s test kernel.", name,
                        *trying ? "run" : "build", probe.kernel);
    if (works == 0)
        return;
    const char *refusal =
        *told(trial, "refusal")
            ? pool_printf(checkup->pool, "; refuses more with %s", told(trial, "refusal"))
            : "";
    checkup_fact(checkup, "  %s kernel: groups of up to %zu work (it reports %zu%s)", probe.kernel,
                 works, reported, refusal);
    verdict->limit = MIN(verdict->limit, works);
    verdict->is_overstated |= works < MIN(reported, probe.most);
    verdict->fails_late |= *told(trial, "wrong") || trial.mishap;
}

static void check_group_sizes(struct checkup *checkup, struct findings device, unsigned number)
{
    const char *name = told(device, "name");
    size_t stated = MIN(told_number(device, "group limit"), LARGEST_PROBE);
    struct verdict verdict = {.limit = stated};
    try_sizes(checkup, name, (struct probe){number, "light", stated}, &verdict);
    try_sizes(checkup, name, (struct probe){number, "heavy", stated}, &verdict);
    if (verdict.limit == stated)
        return;
    checkup_problem(checkup,
                    "%s says that it allows groups of %zu, but only %zu work%s. Programs that "
                    "trust it, such as OpenCV, fail there without the shim.",
                    name, stated, verdict.limit,
                    verdict.fails_late ? ", and it accepts larger ones without running them" : "");
    checkup_rule(checkup, "the groups that really work", name);
    g_string_append_printf(checkup->rules, "max-work-group = %zu%s\n%s", verdict.limit,
                           verdict.is_overstated || verdict.fails_late
                               ? ""
                               : "  # optional: it saves the repairs, but slows every kernel",
                           verdict.fails_late ? "check-before-launch = yes\n" : "");
}

static void check_device(struct checkup *checkup, unsigned number)
{
    static const char *const never_zero[] = {"compute units", "group limit", "memory",
                                             "local memory", "largest allocation"};
    struct pool *pool = checkup->pool;
    struct findings device = isolate(checkup, probe_device, &(struct probe){.device = number});
    if (device.mishap) {
        checkup_problem(checkup, "The driver %s when asked about OpenCL device %u.", device.mishap,
                        number);
        return;
    }
    const char *name = told(device, "name");
    checkup_fact(checkup, "OpenCL device %u: %s", number, name);
    checkup_fact(checkup, "  %s; %s; driver %s", told(device, "vendor"), told(device, "version"),
                 told(device, "driver"));
    checkup_fact(checkup, "  units %s; groups of %s; %s, %s local", told(device, "compute units"),
                 told(device, "group limit"), say_bytes(pool, told_number(device, "memory")),
                 say_bytes(pool, told_number(device, "local memory")));
    if (told_number(device, "type") & TYPE_CPU)
        checkup_problem(checkup, "%s is a CPU, not a GPU.", name);
    for (size_t i = 0; i < COUNT_OF(never_zero); i++) {
        if (told_number(device, never_zero[i]) == 0)
            checkup_problem(checkup, "%s reports 0 for its %s, which makes no sense.", name,
                            never_zero[i]);
    }
    check_group_sizes(checkup, device, number);
    check_extension(checkup, device, (struct probe){number, .kernel = "half"}, "cl_khr_fp16");
    check_extension(checkup, device, (struct probe){number, .kernel = "double"}, "cl_khr_fp64");
}

void check_opencl(struct checkup *checkup)
{
    struct findings listing = isolate(checkup, probe_platforms, NULL);
    bool has_library = *told(listing, "library");
    checkup_fact(checkup, "OpenCL library: %s",
                 has_library ? told(listing, "library") : told(listing, "unloadable"));
    const char *empty_place = check_vendors(checkup);
    unsigned count = (unsigned)told_number(listing, "devices");
    if (listing.mishap)
        checkup_problem(checkup, "OpenCL %s while listing its devices.", listing.mishap);
    else if (has_library && count == 0 && empty_place && !told_number(listing, "platforms"))
        checkup_problem(checkup,
                        "OpenCL has no driver: there is no .icd file in %s. Install the GPU's "
                        "driver, or add a file there that holds the path of its library.",
                        empty_place);
    else if (has_library && count == 0)
        checkup_problem(checkup, "OpenCL's driver finds no device. Its kernel module may not be "
                                 "loaded, or the user may not open its device node.");
    checkup->device_count += count;
    for (unsigned number = 0; number < count; number++)
        check_device(checkup, number);
}
