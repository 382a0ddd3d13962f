/* Finds the CUDA driver and its devices, and checks their answers. */
#include "base/base.h"
#include "formats/cuda_types.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/doctor/libraries.h"
#include "shimreport/doctor/unloadable.h"
#include "shimreport/format.h"

#define DRIVER "libcuda.so.1"

enum {
    MAX_DEVICES = 16
};

enum attribute {
#define ATTRIBUTE(name, number) CU_##name = (number),
#include "formats/cuda_attributes.def"
};

/* `usual` is what to tell programs instead, where nearly every GPU has the same. */
static const struct {
    const char *constant;
    const char *words;
    enum attribute attribute;
    int usual;
} never_zero[] = {
    {"GLOBAL_MEMORY_BUS_WIDTH", "a memory bus width of 0", CU_GLOBAL_MEMORY_BUS_WIDTH, 0},
    {"MAX_REGISTERS_PER_BLOCK", "0 registers for a block", CU_MAX_REGISTERS_PER_BLOCK, 65536},
    {"MAX_THREADS_PER_BLOCK", "0 threads for a block", CU_MAX_THREADS_PER_BLOCK, 1024},
    {"MULTIPROCESSOR_COUNT", "0 multiprocessors", CU_MULTIPROCESSOR_COUNT, 0},
    {"WARP_SIZE", "a warp size of 0", CU_WARP_SIZE, 32},
};

static struct probe_result ask_about(struct checkup *checkup, int device)
{
    const char *words[COUNT_OF(never_zero) + 3] = {"cuda", checkup_word(checkup, (size_t)device)};
    for (size_t i = 0; i < COUNT_OF(never_zero); i++)
        words[i + 2] = checkup_word(checkup, never_zero[i].attribute);
    return checkup_probe(checkup, words);
}

static void check_answers(struct checkup *checkup, struct probe_result device)
{
    bool has_rule = false;
    for (size_t i = 0; i < COUNT_OF(never_zero); i++) {
        if (probe_number(device, checkup_word(checkup, never_zero[i].attribute)) != 0)
            continue;
        checkup_problem(checkup, "%s reports %s, which makes no sense.", probe_text(device, "name"),
                        never_zero[i].words);
        if (never_zero[i].usual && !has_rule)
            checkup_rule(checkup, "answers that make sense", probe_text(device, "name"));
        has_rule |= never_zero[i].usual > 0;
        if (never_zero[i].usual)
            g_string_append_printf(checkup->rules,
                                   "device-info = CU_DEVICE_ATTRIBUTE_%s=%d  # the usual value\n",
                                   never_zero[i].constant, never_zero[i].usual);
    }
}

static const char *why_no_device(unsigned long long status)
{
    switch (status) {
    case GPU_STUB_LIBRARY:
        return "the library is the toolkit's stub. Take its folder out of LD_LIBRARY_PATH";
    case 803:
        return "the library and the kernel module are of different versions. Reboot after a driver "
               "update";
    default:
        return "check that the kernel module is loaded, and CUDA_VISIBLE_DEVICES";
    }
}

void check_cuda(struct checkup *checkup)
{
    for (int number = 0, count = 1; number < MIN(count, MAX_DEVICES); number++) {
        struct probe_result device = ask_about(checkup, number);
        if (number == 0)
            checkup_fact(checkup, "CUDA driver: %s",
                         *probe_text(device, "library")
                             ? pool_printf(checkup->pool, "%s, for CUDA %s",
                                           probe_text(device, "library"),
                                           probe_text(device, "version"))
                             : "none (" DRIVER " cannot be loaded)");
        count = (int)probe_number(device, "devices");
        const char *error = probe_text(device, "unloadable");
        if (device.mishap)
            checkup_problem(checkup, "The CUDA driver %s.", device.mishap);
        else if (dependency_in(checkup, error, DRIVER))
            explain_unloadable(checkup, library_called(checkup, DRIVER) ?: DRIVER, error);
        else if (*error && checkup->device_count == 0)
            explain_if_installed(checkup, DRIVER, error);
        else if (*probe_text(device, "library") && count == 0)
            checkup_problem(checkup, "CUDA has no device (error %s): %s.",
                            probe_text(device, "status"),
                            why_no_device(probe_number(device, "status")));
        if (device.mishap || count == 0)
            return;
        checkup->device_count++;
        checkup_fact(checkup, "CUDA device %d: %s; capability %s; %s", number,
                     probe_text(device, "name"), probe_text(device, "capability"),
                     format_bytes(checkup->pool, probe_number(device, "memory")));
        check_answers(checkup, device);
    }
}
