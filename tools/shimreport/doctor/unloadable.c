#include "shimreport/doctor/unloadable.h"

#include "shimreport/doctor/cures.h"
#include "shimreport/doctor/libraries.h"
#include "shimreport/read/elf_file.h"
#include "shimreport/shell.h"

/* Each pattern has glibc's words and musl's. They are in English, as the probe sets no locale. */
static const char *name_in(struct checkup *checkup, const char *error, const char *pattern)
{
    g_autoptr(GRegex) forms = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(forms, error, 0, &match)
               ? pool_keep(checkup->pool, g_match_info_fetch(match, 1), g_free)
               : NULL;
}

const char *missing_library_in(struct checkup *checkup, const char *error)
{
    return name_in(checkup, error,
                   "^(?|(.*): (?:cannot open shared object file: No such|wrong ELF class)|"
                   "Error loading shared library (.*): (?:No such file|Exec format))");
}

const char *missing_symbol_in(struct checkup *checkup, const char *error)
{
    return name_in(checkup, error, ": (?|undefined symbol: (\\w+)|(\\w+): symbol not found)$");
}

const char *dependency_in(struct checkup *checkup, const char *error, const char *library)
{
    const char *missing = missing_library_in(checkup, error);
    return missing &&
                   strcmp(base_name(missing), pool_string(checkup->pool, base_name(library))) != 0
               ? missing
               : NULL;
}

/* By Debian's policy, libdrm.so.2 is in libdrm2 and libxcb-dri2.so.0 in libxcb-dri2-0. NULL for a
 * name without a version, which is a vendor's own. */
static const char *usual_package_of(struct checkup *checkup, const char *name)
{
    const char *version = strstr(name, ".so.");
    if (!version || version == name || strchr(name, '/'))
        return NULL;
    g_autofree char *stem = g_strdelimit(g_ascii_strdown(name, version - name), "_", '-');
    return pool_printf(checkup->pool, "%s%s%s", stem, g_ascii_isdigit(version[-1]) ? "-" : "",
                       version + strlen(".so."));
}

static void explain_absent(struct checkup *checkup, const char *lack, const char *name)
{
    const char *package = usual_package_of(checkup, name);
    const char *install = package ? cure_install(checkup, package) : NULL;
    if (install)
        checkup_curable(checkup, install,
                        "%s, which is not installed. Its package usually has this name.", lack);
    else
        checkup_curable(
            checkup,
            pool_printf(
                checkup->pool, "find / -xdev -name %s 2>/dev/null",
                shell_word(checkup->pool, pool_printf(checkup->pool, "%s*", base_name(name)))),
            "%s, which is in none of the usual folders. It should come with the vendor's driver. "
            "Look for it, and name its folder with --libraries.",
            lack);
}

static void explain_closed(struct checkup *checkup, const char *path)
{
    checkup_curable(checkup, cure_make_readable(checkup, path), "This user may not read %s.", path);
}

static void explain_dependency(struct checkup *checkup, const char *library, const char *name)
{
    const char *lack =
        pool_printf(checkup->pool, "%s cannot be loaded: it needs %s", library, name);
    if (strchr(library, '/'))
        library_files_add_near(checkup, library);
    const char *found = library_called(checkup, name);
    if (!found) {
        explain_absent(checkup, lack, name);
        return;
    }
    if (!library_suits(checkup, found)) {
        const char *foreign = library_foreign_architecture(checkup, found);
        explain_absent(checkup,
                       pool_printf(checkup->pool, "%s for %s (%s is for %s)", lack,
                                   foreign ? checkup->architecture : checkup->c_library, found,
                                   foreign ?: "Android or another C library"),
                       name);
        return;
    }
    if (is_closed(found)) {
        explain_closed(checkup, found);
        return;
    }
    const char *folder = pool_keep(checkup->pool, g_path_get_dirname(found), g_free);
    /* The dynamic linker gives these characters a meaning in LD_LIBRARY_PATH. */
    if (strpbrk(folder, ":;$")) {
        checkup_curable(checkup, cure_link(checkup, found, checkup->system_folder, name),
                        "%s, which is at %s, where the dynamic linker does not look.", lack, found);
        return;
    }
    /* An SDK's folder may have its own C library, with which no command would start. */
    bool is_unsafe = folder_hides_system_library(checkup, folder);
    if (is_unsafe)
        folder = private_library_folder(checkup);
    bool has_name = !is_unsafe && strcmp(base_name(found), name) == 0;
    checkup_curable(checkup,
                    cure_both(checkup, has_name ? NULL : cure_link(checkup, found, folder, name),
                              cure_search(checkup, folder)),
                    "%s, which is at %s, where the dynamic linker does not look. Set the variable "
                    "wherever the program is started.",
                    lack, found);
}

/* Some vendors' libraries count on the program to have loaded another, such as Wayland's. */
static void explain_symbol(struct checkup *checkup, const char *library, const char *symbol)
{
    const char *lack =
        pool_printf(checkup->pool, "%s cannot be loaded: it needs the symbol %s", library, symbol);
    if (strchr(library, '/'))
        library_files_add_near(checkup, library);
    const char *owner = library_exporting(checkup, symbol);
    if (owner)
        checkup_curable(checkup, cure_preload(checkup, owner),
                        "%s, which is in %s, but it does not load that library. Preload it "
                        "wherever the program is started, beside the shim.",
                        lack, owner);
    else
        checkup_problem(checkup,
                        "%s, which no library here has. Install all of the vendor's libraries "
                        "from one release.",
                        lack);
}

/* A 64-bit system can run its own family's 32-bit programs, and those can use the library. */
static const char *cure_architecture(struct checkup *checkup, const char *foreign)
{
    const char *pair = pool_printf(checkup->pool, "%s %s", checkup->architecture, foreign);
    const char *loader =
        cure_install(checkup, pool_printf(checkup->pool, "ocl-icd-libopencl1:%s", foreign));
    if (!loader || (strcmp(pair, "aarch64 armhf") != 0 && strcmp(pair, "x86_64 i386") != 0))
        return NULL;
    return pool_printf(checkup->pool, "%sdpkg --add-architecture %s && %sapt-get update && %s",
                       as_root(), foreign, as_root(), loader);
}

/* An archive or a FAT disk turns a link into an empty file, or one that holds the target's name. */
static const char *cure_lost_link(struct checkup *checkup, const char *error)
{
    const char *stub = name_in(checkup, error, "^(/.*): (?:file too short|invalid ELF header)");
    if (!stub)
        return NULL;
    library_files_add_near(checkup, stub);
    const char *target = library_called(checkup, base_name(stub));
    g_autofree char *folder = g_path_get_dirname(stub);
    return target && !is_same_file(target, stub) && library_suits(checkup, target)
               ? cure_link(checkup, target, folder, base_name(stub))
               : NULL;
}

void explain_unloadable(struct checkup *checkup, const char *library, const char *error)
{
    const char *foreign = library_foreign_architecture(checkup, library);
    const char *dependency = dependency_in(checkup, error, library);
    const char *symbol = missing_symbol_in(checkup, error);
    if (foreign) {
        const char *command = cure_architecture(checkup, foreign);
        checkup_curable(checkup, command,
                        "%s is for another architecture: it is built for %s, but the programs here "
                        "are for %s. Install the vendor's driver for %s.%s",
                        library, foreign, checkup->architecture, checkup->architecture,
                        command ? " If there is none, use 32-bit programs and the 32-bit gpushim, "
                                  "after adding that architecture."
                                : "");
    } else if (is_closed(library)) {
        explain_closed(checkup, library);
    } else if (library_needs_other_libc(checkup, library)) {
        checkup_problem(checkup,
                        "%s cannot be loaded: it was built for Android or for another C library "
                        "than %s. %s",
                        library, checkup->c_library,
                        abi_of_file(library).c_library == abi_of_file("/bin/sh").c_library
                            ? "This system's own programs have that C library. If yours do too, "
                              "use the release of gpushim for it."
                            : "Install the vendor's driver for this system.");
    } else if (name_in(checkup, error, "version `(\\S+)' not found")) {
        checkup_problem(checkup,
                        "%s was built for a newer system: %s. Install an older build of the "
                        "driver, or update the system.",
                        library, error);
    } else if (dependency) {
        explain_dependency(checkup, library, dependency);
    } else if (symbol) {
        explain_symbol(checkup, library, symbol);
    } else {
        checkup_curable(checkup, cure_lost_link(checkup, error), "%s cannot be loaded: %s.",
                        library, error);
    }
}

void explain_if_installed(struct checkup *checkup, const char *name, const char *error)
{
    const char *file = library_called(checkup, name);
    bool is_foreign = file && library_foreign_architecture(checkup, file);
    /* The dynamic linker passes over a closed or foreign file, and says that it found none. */
    if (is_foreign || (file && is_closed(file)) || !missing_library_in(checkup, error))
        explain_unloadable(checkup, file ? file : name, error);
}
