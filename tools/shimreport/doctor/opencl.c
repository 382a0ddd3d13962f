/* Judges what the probes report of the OpenCL devices. */
#include "formats/opencl_types.h"
#include "rules/sections.h"
#include "shimreport/doctor/libraries.h"
#include "shimreport/doctor/opencl_setup.h"
#include "shimreport/doctor/profile.h"
#include "shimreport/format.h"

enum {
    LARGEST_PROBE = 8192,
};

static const char *const test_kernels[] = {"light", "heavy"};

struct listed_device {
    const char *number; /* counted across all platforms */
    const char *name;
    struct probe_result facts;
};

static void check_extension(struct checkup *checkup, const struct listed_device *device,
                            const char *type, const char *extension)
{
    const char *name = device->name;
    if (!strstr(probe_text(device->facts, "extensions"), extension))
        return;
    struct probe_result trial = PROBE(checkup, "extension", device->number, type);
    const char *trouble =
        trial.mishap ? pool_printf(checkup->pool, "the driver %s when it was tried", trial.mishap)
                     : probe_text(trial, "trouble");
    if (!*trouble)
        return;
    checkup_problem(checkup, "%s lists %s, but %s.", name, extension, trouble);
    checkup_rule(checkup, pool_printf(checkup->pool, "%s is not usable", extension), name);
    g_string_append_printf(checkup->rules, "hide-extension = %s\n", extension);
}

static const char *habit_in(struct probe_result trial)
{
    if (trial.mishap)
        return strcmp(trial.mishap, "hung") == 0 ? "hangs" : "crashes";
    if (*probe_text(trial, "wrong"))
        return probe_number(trial, "late") ? "late" : "silent";
    return NULL;
}

static void try_sizes(struct checkup *checkup, const struct listed_device *device,
                      size_t kernel_number, size_t most, struct group_trials *trials)
{
    const char *kernel = test_kernels[kernel_number];
    struct probe_result trial =
        PROBE(checkup, "groups", device->number, kernel, checkup_word(checkup, most));
    size_t works = probe_number(trial, "works");
    size_t largest = works ? works : probe_number(trial, "accepted");
    size_t reported = probe_number(trial, "reported");
    int rejection = (int)g_ascii_strtoll(probe_text(trial, "rejection"), NULL, 10);
    const char *trying = probe_text(trial, "trying");
    trials->reported[kernel_number] = reported;
    if (trial.mishap)
        checkup_problem(checkup, "The driver of %s %s %s.", device->name, trial.mishap,
                        *trying ? pool_printf(checkup->pool, "on a group of %s", trying)
                                : "while building a kernel");
    else if (works == 0)
        checkup_problem(checkup, "%s cannot %s the %s test kernel%s.", device->name,
                        *trying ? "run" : "build", kernel,
                        largest ? ": it accepts the launches, but their results are wrong" : "");
    if (*probe_text(trial, "log"))
        checkup_fact(checkup, "  %s kernel: its build says: %s", kernel, probe_text(trial, "log"));
    if (largest == 0)
        return;
    checkup_fact(checkup, "  %s kernel: groups of up to %zu %s (it reports %zu%s)", kernel, largest,
                 works ? "work" : "are accepted", reported,
                 rejection ? pool_printf(checkup->pool, "; refuses more with %d", rejection) : "");
    trials->limit = MIN(trials->limit, largest);
    trials->is_overstated |= largest < MIN(reported, most);
    if (rejection)
        trials->rejection = rejection;
    if (works && habit_in(trial))
        trials->habit = habit_in(trial);
}

/*
 * A driver that refuses what it cannot run needs no rule: the shim repairs the launch. A lower
 * limit for the device is never in force, since libraries with fixed sizes give up on hearing it.
 */
static void suggest_group_rules(struct checkup *checkup, const char *name,
                                struct group_trials trials)
{
    if (trials.habit) {
        checkup_rule(checkup, "check each launch", name);
        g_string_append(checkup->rules, "check-before-launch = yes\n");
    }
    if (trials.habit && trials.is_overstated) {
        checkup_rule(checkup, "the groups that really work", name);
        g_string_append_printf(checkup->rules, "kernel = *\nmax-work-group = %zu\n", trials.limit);
    }
    SCOPED_TEXT(device);
    item_write(&device, pool_printf(checkup->pool, "%s*", name));
    g_string_append_printf(
        checkup->rules,
        "%s# Optional, for one program that takes its sizes from the device's limit, as OpenCV\n"
        "# does. It saves the repairs. Libraries with fixed sizes, such as CLBlast, may give up.\n"
        "#[lower the limit]\n#device = %s\n#command = *app.py*\n#max-work-group = %zu\n",
        checkup->rules->len ? "\n" : "", text_string(&device), trials.limit);
}

static struct group_trials check_group_sizes(struct checkup *checkup,
                                             const struct listed_device *device)
{
    size_t stated = MIN(probe_number(device->facts, "group limit"), LARGEST_PROBE);
    /* The test kernels have one dimension, and its limit is no fault. */
    size_t most = MIN(stated, probe_number(device->facts, "items") ?: stated);
    struct group_trials trials = {.limit = most};
    for (size_t i = 0; i < COUNT_OF(test_kernels); i++)
        try_sizes(checkup, device, i, most, &trials);
    if (trials.limit == most)
        return trials;
    checkup_problem(checkup,
                    "%s says that it allows groups of %zu, but only %zu work%s. Programs that "
                    "trust it, such as OpenCV, fail there without the shim.",
                    device->name, stated, trials.limit,
                    trials.habit ? ", and it accepts larger ones without running them" : "");
    suggest_group_rules(checkup, device->name, trials);
    return trials;
}

static bool is_gpu(const struct listed_device *device)
{
    return !device->facts.mishap && !(probe_number(device->facts, "type") & CL_DEVICE_TYPE_CPU);
}

static void check_device(struct checkup *checkup, const struct listed_device *device, bool has_gpu)
{
    static const char *const never_zero[] = {"compute units", "group limit", "memory",
                                             "local memory", "largest allocation"};
    struct pool *pool = checkup->pool;
    struct probe_result facts = device->facts;
    if (facts.mishap) {
        checkup_problem(checkup, "The driver %s when asked about OpenCL device %s.", facts.mishap,
                        device->number);
        return;
    }
    checkup_fact(checkup, "OpenCL device %s: %s", device->number, device->name);
    checkup_fact(checkup, "  %s; %s; driver %s", probe_text(facts, "vendor"),
                 probe_text(facts, "version"), probe_text(facts, "driver"));
    checkup_fact(checkup, "  units %s; groups of %s; %s, %s local",
                 probe_text(facts, "compute units"), probe_text(facts, "group limit"),
                 format_bytes(pool, probe_number(facts, "memory")),
                 format_bytes(pool, probe_number(facts, "local memory")));
    if (!is_gpu(device))
        checkup_problem(checkup, "%s is a CPU, not a GPU.", device->name);
    for (size_t i = 0; i < COUNT_OF(never_zero); i++) {
        if (probe_number(facts, never_zero[i]) == 0)
            checkup_problem(checkup, "%s reports 0 for its %s, which makes no sense.", device->name,
                            never_zero[i]);
    }
    if (checkup->runs_no_kernel)
        return;
    struct group_trials trials = check_group_sizes(checkup, device);
    check_extension(checkup, device, "half", "cl_khr_fp16");
    check_extension(checkup, device, "double", "cl_khr_fp64");
    /* The simulated board takes a report's first profile, which should be the GPU's. */
    if (is_gpu(device) || !has_gpu)
        add_profile(checkup, facts, trials);
}

void check_opencl(struct checkup *checkup)
{
    struct probe_result listing = PROBE(checkup, "platforms");
    /* It would be taken for the OpenCL library, and its rules for the driver's answers. */
    if (is_shim(probe_text(listing, "library"))) {
        checkup_problem(
            checkup,
            "No OpenCL driver was checked, since the shim, %s, is loaded into the "
            "probes. Take it out of LD_PRELOAD or /etc/ld.so.preload while doctor runs.",
            probe_text(listing, "library"));
        checkup->device_count += probe_number(listing, "devices");
        return;
    }
    GPtrArray *devices = pool_list(checkup->pool);
    bool has_gpu = false;
    while (devices->len < probe_number(listing, "devices")) {
        struct listed_device *device = POOL_NEW(checkup->pool, struct listed_device);
        device->number = checkup_word(checkup, devices->len);
        device->facts = PROBE(checkup, "device", device->number);
        device->name = probe_text(device->facts, "name");
        has_gpu |= is_gpu(device);
        g_ptr_array_add(devices, device);
    }
    check_opencl_setup(checkup, listing, has_gpu);
    checkup->device_count += devices->len;
    FOR_EACH (struct listed_device, device, devices)
        check_device(checkup, device, has_gpu);
}
