/* The whole of a checkup. */
#include "base/version.h"
#include "shimreport/doctor/doctor.h"
#include "shimreport/installed.h"
#include "shimreport/read/elf_file.h"

#include <sys/utsname.h>

static const char *why_not_started(struct checkup *checkup, struct probe_result start)
{
    struct pool *pool = checkup->pool;
    int error = (int)probe_number(start, "unstartable");
    struct elf_file prober = elf_file_read(pool, checkup->prober);
    struct elf_file shell = elf_file_read(pool, "/bin/sh");
    if (start.mishap || checkup->launcher || !error)
        return start.mishap ? pool_printf(pool, "It %s.", start.mishap)
                            : "Check the command that --launcher gives.";
    if (error == ENOEXEC)
        return "This machine cannot run it by itself. Under qemu-user, name the emulator, as in "
               "--launcher 'qemu-aarch64 -L ROOT'.";
    /* A static shimreport runs on any system that has the kernel, such as a 64-bit one under
     * 32-bit programs. */
    if (error == ENOENT && prober.interpreter && shell.interpreter)
        return pool_printf(pool,
                           "It is for %s with %s, but this system is %s with %s. Use the release "
                           "for this system.",
                           prober.architecture, prober.interpreter, shell.architecture,
                           shell.interpreter);
    return pool_printf(pool, "%s.", g_strerror(error));
}

/* Leaves `prober` NULL if no probe can be made. */
static void start_prober(struct checkup *checkup)
{
    struct pool *pool = checkup->pool;
    checkup->prober = pool_keep(pool, installed_tool(PROBE_TOOL), g_free);
    if (!checkup->prober) {
        checkup_problem(checkup, "No driver was checked, since " PROBE_TOOL " is missing. Copy it "
                                 "from the release's libexec folder to the folder of shimreport.");
        return;
    }
    struct probe_result start = PROBE(checkup, "system");
    if (start.mishap || !*probe_text(start, "C library")) {
        checkup_problem(checkup, "No driver was checked, since %s does not start. %s",
                        checkup->prober, why_not_started(checkup, start));
        checkup->prober = NULL;
        return;
    }
    checkup->architecture = elf_file_read(pool, checkup->prober).architecture ?: "this system";
    checkup->system_folder =
        pool_keep(pool, g_path_get_dirname(probe_text(start, "C library file")), g_free);
    checkup->c_library = probe_text(start, "C library");
}

void checkup_examine(struct checkup *checkup)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    start_prober(checkup);
    checkup_fact(checkup, "gpushim %s on %s; Linux %s %s; %s", GPUSHIM_VERSION,
                 distribution ? distribution : "Linux", system.release, system.machine,
                 checkup->prober ? pool_printf(checkup->pool, "%s for %s", checkup->c_library,
                                               checkup->architecture)
                                 : "no probes");
    check_device_nodes(checkup);
    if (!checkup->prober)
        return;
    if (!checkup->skips_opencl)
        check_opencl(checkup);
    check_cuda(checkup);
    bool lacks_cause = checkup->problems->len == 0 && !checkup->skips_opencl;
    if (checkup->device_count == 0)
        checkup_problem(checkup, "No %s device was found.%s",
                        checkup->skips_opencl ? "CUDA" : "OpenCL or CUDA",
                        lacks_cause ? " Install the GPU's driver. If it is in an unusual place, "
                                      "name its folder with --libraries."
                                    : "");
}
