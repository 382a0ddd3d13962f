/* The whole of a checkup. */
#include "base/version.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/installed.h"

#include <sys/utsname.h>

void checkup_examine(struct checkup *checkup)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    checkup->prober = pool_keep(checkup->pool, installed_tool(PROBE_TOOL), g_free);
    if (!checkup->prober) {
        checkup_problem(checkup,
                        PROBE_TOOL " is not beside this shimreport, so no driver was checked.");
        return;
    }
    checkup_fact(checkup, "gpushim %s on %s; Linux %s %s; %s", GPUSHIM_VERSION,
                 distribution ? distribution : "Linux", system.release, system.machine,
                 probe_text(PROBE(checkup, "system"), "C library"));
    check_device_nodes(checkup);
    if (!checkup->skips_opencl)
        check_opencl(checkup);
    check_cuda(checkup);
    if (checkup->device_count == 0)
        checkup_problem(checkup, "No %s device was found.",
                        checkup->skips_opencl ? "CUDA" : "OpenCL or CUDA");
}
