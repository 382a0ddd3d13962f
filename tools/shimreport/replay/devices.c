#include "shimreport/replay/devices.h"

#include "common/opencl.h"
#include "shimreport/drivers/isolate.h"

#include <string.h>

static bool is_wanted(const struct local_device *device, const char *wanted)
{
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(wanted, 10, 0, 99, &number, NULL))
        return device->number == number;
    return *wanted && strcasestr(device->name, wanted);
}

static void choose(struct machine *machine, const char *wanted)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *word = g_strstrip(g_strdup(wanted));
    GPtrArray *chosen = pool_list(machine->pool);
    FOR_EACH (struct local_device, device, machine->devices) {
        g_string_append_printf(names, "%s%u (%s)", names->len ? ", " : "", device->number,
                               device->name);
        if (is_wanted(device, word))
            g_ptr_array_add(chosen, device);
    }
    if (chosen->len != 1)
        machine->problem =
            pool_printf(machine->pool, "--device %s matches %s of the devices here: %s", wanted,
                        chosen->len ? "several" : "none", names->str);
    machine->devices = chosen;
}

struct machine machine_survey(struct pool *pool, double timeout_seconds, const char *wanted)
{
    struct machine machine = {pool, timeout_seconds, .devices = pool_list(pool)};
    if (!isolate_can_load_drivers()) {
        machine.problem = "this shimreport is static, and cannot load drivers. Copy the trace and "
                          "its captures to a machine with an ordinary build. Only replay --export "
                          "works here";
        return machine;
    }
    struct probe_result listing = isolate(pool, timeout_seconds, probe_platforms, NULL);
    const char *mishap = listing.mishap;
    for (unsigned number = 0; number < probe_number(listing, "devices"); number++) {
        struct probe_result facts = isolate(pool, timeout_seconds, probe_device, &number);
        struct local_device *device = POOL_NEW(pool, struct local_device);
        *device = (struct local_device){
            number, probe_text(facts, "name"), probe_text(facts, "driver"),
            probe_number(facts, "group limit"), probe_number(facts, "address bits")};
        if (facts.mishap)
            mishap = facts.mishap;
        else
            g_ptr_array_add(machine.devices, device);
    }
    if (machine.devices->len == 0 && mishap)
        machine.problem = pool_printf(pool, "OpenCL %s while listing its devices", mishap);
    else if (machine.devices->len == 0)
        machine.problem = "this machine has no OpenCL device; shimreport doctor says why. PoCL "
                          "(pocl-opencl-icd) is one that needs no GPU";
    else if (wanted)
        choose(&machine, wanted);
    return machine;
}

const struct local_device *machine_device_named(const struct machine *machine, const char *name)
{
    g_autofree char *plain = g_strstrip(g_strdup(name)); /* drivers pad their names */
    FOR_EACH (struct local_device, device, machine->devices) {
        if (strcmp(device->name, plain) == 0)
            return device;
    }
    return NULL;
}

const struct local_device *machine_roomiest_device(const struct machine *machine)
{
    const struct local_device *best = NULL;
    FOR_EACH (struct local_device, device, machine->devices) {
        if (!best || device->group_limit > best->group_limit)
            best = device;
    }
    return best;
}
