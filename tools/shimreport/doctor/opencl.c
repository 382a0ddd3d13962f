/* Finds the OpenCL drivers and devices, and judges what the probes report of them. */
#include "base/files.h"
#include "rules/sections.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/format.h"

enum {
    TYPE_CPU = 2,
    LARGEST_PROBE = 8192,
};

struct probe {
    unsigned device;
    const char *kernel;
    size_t most;
};
#define N(x) pool_printf(checkup->pool, "%zu", (size_t)(x))

static void check_vendor(struct checkup *checkup, const char *origin, const char *name)
{
    struct probe_result loading = PROBE(checkup, "library", name);
    checkup_fact(checkup, "ICD %s: %s", origin, name);
    if (loading.mishap || *probe_text(loading, "unloadable"))
        checkup_problem(checkup, "The driver that %s names cannot be loaded: %s.", origin,
                        loading.mishap ? loading.mishap : probe_text(loading, "unloadable"));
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

static void check_extension(struct checkup *checkup, struct probe_result device, struct probe probe,
                            const char *extension)
{
    const char *name = probe_text(device, "name");
    if (!strstr(probe_text(device, "extensions"), extension))
        return;
    struct probe_result trial = PROBE(checkup, "extension", N(probe.device), probe.kernel);
    const char *trouble =
        trial.mishap ? pool_printf(checkup->pool, "the driver %s when it was tried", trial.mishap)
                     : probe_text(trial, "trouble");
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
    struct probe_result trial =
        PROBE(checkup, "groups", N(probe.device), probe.kernel, N(probe.most));
    size_t works = probe_number(trial, "works");
    size_t reported = probe_number(trial, "reported");
    const char *trying = probe_text(trial, "trying");
    if (trial.mishap)
        checkup_problem(checkup, "The driver of %s %s %s.", name, trial.mishap,
                        *trying ? pool_printf(checkup->pool, "on a group of %s", trying)
                                : "while building a kernel");
    else if (works == 0)
        checkup_problem(checkup, "%s cannot %s the %s test kernel.", name,
                        *trying ? "run" : "build", probe.kernel);
    if (works == 0)
        return;
    const char *rejection =
        *probe_text(trial, "rejection")
            ? pool_printf(checkup->pool, "; refuses more with %s", probe_text(trial, "rejection"))
            : "";
    checkup_fact(checkup, "  %s kernel: groups of up to %zu work (it reports %zu%s)", probe.kernel,
                 works, reported, rejection);
    verdict->limit = MIN(verdict->limit, works);
    verdict->is_overstated |= works < MIN(reported, probe.most);
    verdict->fails_late |= *probe_text(trial, "wrong") || trial.mishap;
}

/*
 * A driver that refuses what it cannot run needs no rule: the shim repairs the launch. A lower
 * limit for the device is never in force, since libraries with fixed sizes give up on hearing it.
 */
static void suggest_group_rules(struct checkup *checkup, const char *name, struct verdict verdict)
{
    if (verdict.fails_late) {
        checkup_rule(checkup, "check each launch", name);
        g_string_append(checkup->rules, "check-before-launch = yes\n");
    }
    if (verdict.fails_late && verdict.is_overstated) {
        checkup_rule(checkup, "the groups that really work", name);
        g_string_append_printf(checkup->rules, "kernel = *\nmax-work-group = %zu\n", verdict.limit);
    }
    SCOPED_TEXT(device);
    item_write(&device, pool_printf(checkup->pool, "%s*", name));
    g_string_append_printf(
        checkup->rules,
        "%s# Optional, for one program that takes its sizes from the device's limit, as OpenCV\n"
        "# does. It saves the repairs. Libraries with fixed sizes, such as CLBlast, may give up.\n"
        "#[lower the limit]\n#device = %s\n#command = *app.py*\n#max-work-group = %zu\n",
        checkup->rules->len ? "\n" : "", text_string(&device), verdict.limit);
}

static void check_group_sizes(struct checkup *checkup, struct probe_result device, unsigned number)
{
    const char *name = probe_text(device, "name");
    size_t stated = MIN(probe_number(device, "group limit"), LARGEST_PROBE);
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
    suggest_group_rules(checkup, name, verdict);
}

static void check_device(struct checkup *checkup, unsigned number)
{
    static const char *const never_zero[] = {"compute units", "group limit", "memory",
                                             "local memory", "largest allocation"};
    struct pool *pool = checkup->pool;
    struct probe_result device = PROBE(checkup, "device", N(number));
    if (device.mishap) {
        checkup_problem(checkup, "The driver %s when asked about OpenCL device %u.", device.mishap,
                        number);
        return;
    }
    const char *name = probe_text(device, "name");
    checkup_fact(checkup, "OpenCL device %u: %s", number, name);
    checkup_fact(checkup, "  %s; %s; driver %s", probe_text(device, "vendor"),
                 probe_text(device, "version"), probe_text(device, "driver"));
    checkup_fact(checkup, "  units %s; groups of %s; %s, %s local",
                 probe_text(device, "compute units"), probe_text(device, "group limit"),
                 format_bytes(pool, probe_number(device, "memory")),
                 format_bytes(pool, probe_number(device, "local memory")));
    if (probe_number(device, "type") & TYPE_CPU)
        checkup_problem(checkup, "%s is a CPU, not a GPU.", name);
    for (size_t i = 0; i < COUNT_OF(never_zero); i++) {
        if (probe_number(device, never_zero[i]) == 0)
            checkup_problem(checkup, "%s reports 0 for its %s, which makes no sense.", name,
                            never_zero[i]);
    }
    if (checkup->runs_no_kernel)
        return;
    check_group_sizes(checkup, device, number);
    check_extension(checkup, device, (struct probe){number, .kernel = "half"}, "cl_khr_fp16");
    check_extension(checkup, device, (struct probe){number, .kernel = "double"}, "cl_khr_fp64");
}

/* Programs open the library under either name, and a machine often has only one. */
static void check_library_names(struct checkup *checkup, const char *found)
{
    static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (*probe_text(PROBE(checkup, "library", names[i]), "unloadable"))
            checkup_problem(
                checkup,
                "A program that opens %s finds no such library. In a folder on "
                "LD_LIBRARY_PATH, run: ln -s %s %s",
                names[i], (char *)pool_keep(checkup->pool, g_shell_quote(found), g_free), names[i]);
    }
}

void check_opencl(struct checkup *checkup)
{
    struct probe_result listing = PROBE(checkup, "platforms");
    bool has_library = *probe_text(listing, "library");
    checkup_fact(checkup, "OpenCL library: %s",
                 has_library ? probe_text(listing, "library") : probe_text(listing, "unloadable"));
    if (has_library)
        check_library_names(checkup, probe_text(listing, "library"));
    else if (checkup->runs_no_kernel && !listing.mishap)
        checkup_problem(checkup, "There is no OpenCL library: %s.",
                        probe_text(listing, "unloadable"));
    const char *empty_place = check_vendors(checkup);
    unsigned count = (unsigned)probe_number(listing, "devices");
    if (listing.mishap)
        checkup_problem(checkup, "OpenCL %s while listing its devices.", listing.mishap);
    else if (has_library && count == 0 && empty_place && !probe_number(listing, "platforms"))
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
