/* The whole of a checkup. */
#include "base/version.h"
#include "shimreport/doctor/doctor.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

void checkup_examine(struct checkup *checkup)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    checkup_fact(checkup, "gpushim %s on %s; Linux %s %s; glibc %s", GPUSHIM_VERSION,
                 distribution ? distribution : "Linux", system.release, system.machine,
                 gnu_get_libc_version());
    check_device_nodes(checkup);
    if (IS_STATIC) {
        checkup_problem(checkup, "This shimreport is static and cannot load drivers, so only the "
                                 "device nodes were checked. Build it on the board for the rest.");
        return;
    }
    if (!checkup->skips_opencl)
        check_opencl(checkup);
    check_cuda(checkup);
    if (checkup->device_count == 0)
        checkup_problem(checkup, "No %s device was found.",
                        checkup->skips_opencl ? "CUDA" : "OpenCL or CUDA");
}
