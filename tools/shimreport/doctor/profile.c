/*
 * tests/drivers/simboard/measured.c reads these lines. Mail and web forms wrap and join lines, so
 * each field is one word. device is the first field and too_large the last. Others may be added
 * between them, but none may be changed.
 */
#include "shimreport/doctor/profile.h"

#include "formats/opencl_types.h"

/* 12 for "OpenCL 1.2 V6.4.2". */
static unsigned version_in(const char *text)
{
    const char *digits = text + strcspn(text, "0123456789");
    return (unsigned)(10 * g_ascii_strtod(digits, NULL) + 0.5);
}

static unsigned long long image_size(struct probe_result device)
{
    return probe_number(device, "images")
               ? MIN(probe_number(device, "image width"), probe_number(device, "image height"))
               : 0;
}

static void add_name(struct checkup *checkup, const char *field, const char *name)
{
    g_autofree char *word = g_uri_escape_string(name, "()/:,@", FALSE);
    checkup_fact(checkup, "  simboard: %s=%s", field, word);
}

void add_profile(struct checkup *checkup, struct probe_result device, struct group_trials trials)
{
    const char *extensions = probe_text(device, "extensions");
    add_name(checkup, "device", probe_text(device, "name"));
    add_name(checkup, "vendor", probe_text(device, "vendor"));
    add_name(checkup, "driver", probe_text(device, "driver"));
    checkup_fact(checkup, "  simboard: vendor_id=%llu version=%u units=%llu address_bits=%llu",
                 probe_number(device, "vendor id"), version_in(probe_text(device, "version")),
                 probe_number(device, "compute units"), probe_number(device, "address bits"));
    checkup_fact(checkup, "  simboard: memory=%llu allocation=%llu local_memory=%llu",
                 probe_number(device, "memory"), probe_number(device, "largest allocation"),
                 probe_number(device, "local memory"));
    checkup_fact(
        checkup, "  simboard: alignment=%llu image_size=%llu doubles=%d halves=%d in_order=%d",
        probe_number(device, "alignment bits") / 8, image_size(device),
        strstr(extensions, "cl_khr_fp64") != NULL, strstr(extensions, "cl_khr_fp16") != NULL,
        !(probe_number(device, "queue properties") & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    checkup_fact(checkup, "  simboard: group=%llu items=%s light_limit=%zu heavy_limit=%zu",
                 probe_number(device, "group limit"), probe_text(device, "items"),
                 trials.reported[0], trials.reported[1]);
    checkup_fact(checkup, "  simboard: real_limit=%zu %stoo_large=%d",
                 trials.is_overstated ? trials.limit : 0,
                 trials.habit ? pool_printf(checkup->pool, "%s=1 ", trials.habit) : "",
                 trials.rejection ? trials.rejection : CL_INVALID_WORK_GROUP_SIZE);
}
