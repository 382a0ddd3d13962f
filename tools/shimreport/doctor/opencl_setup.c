/*
 * A program opens libOpenCL.so.1 or libOpenCL.so. That is either the vendor's driver, or an ICD
 * Loader, which opens the drivers that its .icd files name. Each link of this chain is checked.
 *
 * If the chain leads to no GPU, the disk is searched for strays: drivers that nothing names. A
 * stray is first offered to an .icd file that names something useless, and else gets its own cure.
 */
#include "shimreport/doctor/opencl_setup.h"

#include "shimreport/doctor/cures.h"
#include "shimreport/doctor/icd_files.h"
#include "shimreport/doctor/libraries.h"
#include "shimreport/doctor/unloadable.h"
#include "shimreport/shell.h"

#define LOADER_PACKAGE "ocl-icd-libopencl1"

static const char *const usual_names[] = {"libOpenCL.so.1", "libOpenCL.so"};

struct driver {
    const char *path;
    const char *error;  /* why it cannot be loaded, or NULL */
    const char *mishap; /* how its probe ended badly, or NULL. It then has an error too */
    bool has_api;       /* a program could call it directly */
    bool is_icd;        /* an ICD Loader could */
    bool has_device;    /* known only if it was started */
};

struct setup {
    struct checkup *checkup;
    const char *library; /* what programs get, or NULL */
    bool has_loader;
    bool has_gpu;
    bool has_device;
    bool has_mishap; /* a driver crashed or hung when the devices were listed */
    struct icds icds;
    GPtrArray *strays; /* struct driver */
};

static struct driver driver_from(struct checkup *checkup, const char *name,
                                 struct probe_result load)
{
    const char *error = probe_text(load, load.mishap ? "unbound" : "unloadable");
    if (load.mishap && !*error)
        error = pool_printf(checkup->pool, "it %s", load.mishap);
    const char *path = probe_text(load, "library");
    return (struct driver){strchr(name, '/') || !*path ? name : path,
                           *error ? error : NULL,
                           load.mishap,
                           probe_number(load, "api"),
                           probe_number(load, "icd"),
                           probe_number(load, "devices") > 0};
}

/* The file that is meant by a name, which the dynamic linker may not find. NULL if there is none.
 */
static const char *file_meant(struct checkup *checkup, const char *name)
{
    if (strchr(name, '/') && (g_file_test(name, G_FILE_TEST_EXISTS) || is_closed(name)))
        return name;
    return *base_name(name) ? library_called(checkup, base_name(name)) : NULL;
}

static bool is_listed(const GPtrArray *files, const char *path)
{
    FOR_EACH (const char, file, files) {
        if (is_same_file(file, path))
            return true;
    }
    return false;
}

static void add_files_meant(struct checkup *checkup, GHashTable *seen, const GPtrArray *icds)
{
    FOR_EACH (struct icd, icd, icds) {
        const char *file = file_meant(checkup, icd->library);
        if (file)
            is_new_file(checkup->pool, seen, file);
    }
}

/* A system with two architectures has many a library twice, and that is no fault. */
static bool has_native_twin(struct checkup *checkup, const char *path)
{
    const char *twin = library_called(checkup, base_name(path));
    return library_foreign_architecture(checkup, path) && twin &&
           !library_foreign_architecture(checkup, twin) && is_opencl_driver(twin);
}

static void find_strays(struct setup *setup)
{
    struct checkup *checkup = setup->checkup;
    GHashTable *seen = pool_table(checkup->pool);
    if (setup->library)
        is_new_file(checkup->pool, seen, setup->library);
    add_files_meant(checkup, seen, setup->icds.chosen);
    add_files_meant(checkup, seen, setup->icds.hidden);
    /* A file that cannot be read may name any driver. */
    FOR_EACH (struct icd, icd, setup->icds.chosen) {
        if (icd->error == EACCES)
            return;
    }
    FOR_EACH (char, path, library_files(checkup)) {
        if (!is_new_file(checkup->pool, seen, path) || !is_opencl_driver(path) ||
            has_native_twin(checkup, path))
            continue;
        struct probe_result trial = PROBE(checkup, "driver", path);
        if (probe_number(trial, "only CPUs"))
            continue;
        struct driver *stray = POOL_NEW(checkup->pool, struct driver);
        *stray = driver_from(checkup, path, trial);
        if (stray->error && library_suits(checkup, path))
            stray->is_icd = has_icd_entry(path);
        g_ptr_array_add(setup->strays, stray);
        checkup_fact(checkup, "Unused driver: %s", path);
    }
}

/* Where a link to `target` will be found, and found before a file that is in the way. */
static const char *folder_for_links(struct checkup *checkup, const char *target, bool is_blocked)
{
    GPtrArray *folders = library_path_folders(checkup);
    g_autofree char *own = g_path_get_dirname(target);
    return folders->len > 0 && (is_blocked || is_listed(folders, own)) ? folders->pdata[0]
                                                                       : checkup->system_folder;
}

static const char *link_usual_names(struct checkup *checkup, const char *target, const char *folder)
{
    const char *command = NULL;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++) {
        g_autofree char *link = g_build_filename(folder, usual_names[i], NULL);
        if (!is_same_file(link, target))
            command =
                cure_both(checkup, command, cure_link(checkup, target, folder, usual_names[i]));
    }
    return command;
}

/* For a driver that programs have to call directly. */
static void advise_names(const struct setup *setup, const char *path)
{
    struct checkup *checkup = setup->checkup;
    if (!setup->library) {
        checkup_curable(checkup,
                        link_usual_names(checkup, path, folder_for_links(checkup, path, false)),
                        "The OpenCL driver %s has the wrong name or place: programs look for "
                        "libOpenCL.so.1 or libOpenCL.so, and find neither.",
                        path);
        return;
    }
    /* The library that is there belongs to a package, so it is passed over and not replaced. */
    const char *folder = private_library_folder(checkup);
    checkup_curable(
        checkup,
        cure_both(checkup, link_usual_names(checkup, path, folder), cure_search(checkup, folder)),
        "The OpenCL driver %s has the wrong name or place: programs get %s, which cannot lead to "
        "it. Set the variable wherever the program is started.",
        path, setup->library);
}

static void advise_loader(struct checkup *checkup, const char *path)
{
    checkup_curable(checkup, cure_install(checkup, LOADER_PACKAGE),
                    "The OpenCL driver %s needs an ICD Loader, and there is none.", path);
}

/* Has the ICD Loader load `library`, in place of what `icd` names. */
static const char *cure_icd(struct checkup *checkup, const struct icd *icd, const char *library)
{
    return icd->file ? cure_write(checkup, icd->file, library)
                     : pool_printf(checkup->pool, "export " ICD_VARIABLE "=%s",
                                   shell_word(checkup->pool, library));
}

static const char *cure_unname(struct checkup *checkup, const struct icd *icd)
{
    return icd->file ? cure_set_aside(checkup, icd->file) : "unset " ICD_VARIABLE;
}

/* libmali.so.1 gets mali.icd, unless that is taken. */
static const char *new_icd_file(const struct setup *setup, const char *library)
{
    const char *name = base_name(library) + (starts_with(base_name(library), "lib") ? 3 : 0);
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "%s/%s.icd", setup->icds.folder, *stem ? stem : "vendor");
    while (g_file_test(path->str, G_FILE_TEST_EXISTS))
        g_string_insert(path, (gssize)(path->len - strlen(".icd")), "_");
    return pool_keep(setup->checkup->pool, g_strdup(path->str), g_free);
}

static void advise_on_stray(const struct setup *setup, const struct driver *stray)
{
    struct checkup *checkup = setup->checkup;
    if (stray->error)
        explain_unloadable(checkup, stray->path, stray->error);
    /* In use, a driver that crashes or hangs would stop every OpenCL program. */
    if (stray->mishap)
        return;
    /* It may be another part of the driver in use, and lack a device for the same reason. */
    bool is_any_in_use = setup->library && (!setup->has_loader || setup->icds.chosen->len > 0);
    if (is_any_in_use && !stray->error && !stray->has_device)
        return;
    if (stray->is_icd && (setup->has_loader || !stray->has_api)) {
        struct icd icd = {.file = setup->icds.folder ? new_icd_file(setup, stray->path) : NULL};
        checkup_curable(checkup, cure_icd(checkup, &icd, stray->path),
                        "The OpenCL driver %s has no ICD file, so no program finds it.",
                        stray->path);
        if (!setup->has_loader)
            advise_loader(checkup, stray->path);
    } else if (stray->has_api) {
        advise_names(setup, stray->path);
    }
}

static bool is_safe_to_name(struct checkup *checkup, const char *path)
{
    return library_suits(checkup, path) && is_opencl_driver(path) &&
           !PROBE(checkup, "driver", path).mishap;
}

/* A driver of the same name, or else a stray that is ready for an ICD Loader. */
static const char *take_replacement(struct setup *setup, const char *name)
{
    const char *namesake =
        *base_name(name) ? library_called(setup->checkup, base_name(name)) : NULL;
    if (namesake && !is_safe_to_name(setup->checkup, namesake))
        namesake = NULL;
    FOR_EACH (struct driver, stray, setup->strays) {
        if (namesake ? is_same_file(namesake, stray->path) : stray->is_icd && !stray->error) {
            const char *path = stray->path;
            g_ptr_array_remove(setup->strays, stray);
            return path;
        }
    }
    return namesake;
}

static void explain_icd(struct setup *setup, const struct icd *icd, const char *error)
{
    struct checkup *checkup = setup->checkup;
    struct pool *pool = checkup->pool;
    const char *origin = icd->file ? icd->file : ICD_VARIABLE;
    const char *file = file_meant(checkup, icd->library);
    const char *foreign = file ? library_foreign_architecture(checkup, file) : NULL;
    bool is_missing =
        missing_library_in(checkup, error) && !dependency_in(checkup, error, icd->library);
    /* Programs that have the other C library may be using this file, so it is left as it is. */
    bool has_other_libc = file && !foreign && library_needs_other_libc(checkup, file);
    if ((file && is_closed(file)) || has_other_libc || (!foreign && !is_missing && *icd->library)) {
        explain_unloadable(checkup, file ? file : icd->library, error);
        return;
    }
    const char *fault =
        foreign
            ? pool_printf(pool,
                          "%s names %s, which is for another architecture: it is built for %s, "
                          "but the programs here are for %s.",
                          origin, icd->library, foreign, checkup->architecture)
            : pool_printf(pool, "The driver that %s names cannot be loaded: %s.", origin, error);
    const char *replacement = take_replacement(setup, icd->library);
    if (replacement)
        checkup_curable(checkup, cure_icd(checkup, icd, replacement), "%s There is a driver at %s.",
                        fault, replacement);
    else if (foreign)
        explain_unloadable(checkup, file, error);
    else
        checkup_curable(checkup, cure_unname(checkup, icd),
                        "%s Install that driver, or stop naming it.", fault);
}

/* One driver that crashes or hangs takes all the others with it. */
static void explain_crash(struct checkup *checkup, const struct icd *icd, struct driver driver)
{
    checkup_curable(checkup, cure_unname(checkup, icd),
                    "The driver %s %s as it started, which stops every OpenCL program. Its file "
                    "may be cut short, or it may not match its kernel module. Install it again, "
                    "or stop naming it.",
                    driver.path, driver.mishap);
}

static void explain_non_driver(struct setup *setup, const struct icd *icd, const char *path)
{
    struct checkup *checkup = setup->checkup;
    const char *stray = take_replacement(setup, "");
    checkup_curable(checkup, stray ? cure_icd(checkup, icd, stray) : cure_unname(checkup, icd),
                    "%s is not a driver that an ICD Loader can use.", path);
}

/* Whether programs cannot get to a driver, although an .icd file names it. */
static bool is_out_of_reach(const struct setup *setup, struct driver driver)
{
    bool is_passed_over = driver.has_device && !setup->has_device && !setup->has_mishap;
    return !setup->library || (setup->has_loader && (!driver.is_icd || is_passed_over));
}

static void check_icd(struct setup *setup, const struct icd *icd)
{
    struct checkup *checkup = setup->checkup;
    if (icd->error) {
        checkup_curable(checkup,
                        icd->error == EACCES ? cure_make_readable(checkup, icd->file)
                                             : cure_set_aside(checkup, icd->file),
                        "%s cannot be read: %s.", icd->file, g_strerror(icd->error));
        return;
    }
    checkup_fact(checkup, "ICD %s: %s", icd->file ? icd->file : ICD_VARIABLE, icd->library);
    const char *probe = setup->has_device ? "library" : "driver";
    struct driver driver = {.error = "the file is empty"};
    if (*icd->library)
        driver = driver_from(checkup, icd->library, PROBE(checkup, probe, icd->library));
    if (driver.mishap && !missing_symbol_in(checkup, driver.error))
        explain_crash(checkup, icd, driver);
    else if (driver.error)
        explain_icd(setup, icd, driver.error);
    else if (icd->is_untidy)
        checkup_curable(checkup, cure_icd(checkup, icd, icd->library),
                        "%s has more than the driver's name, such as a space, quotes or a Windows "
                        "line ending. An ICD Loader takes that as part of the name.",
                        icd->file);
    else if (icd->file && strchr(icd->library, '/') && *icd->library != '/')
        checkup_curable(
            checkup,
            cure_icd(checkup, icd,
                     pool_keep(checkup->pool, g_canonicalize_filename(icd->library, NULL), g_free)),
            "%s has a relative path, so only programs that start in this folder find "
            "the driver.",
            icd->file);
    else if (!setup->library && driver.is_icd && !driver.has_api)
        advise_loader(checkup, driver.path);
    else if (!setup->has_gpu && driver.has_api && !is_icd_loader(driver.path) &&
             is_out_of_reach(setup, driver))
        advise_names(setup, driver.path);
    else if (!driver.is_icd && setup->has_loader)
        explain_non_driver(setup, icd, driver.path);
}

/* A distribution's ICD Loader often takes one of the names from the vendor's library. */
static void check_second_library(const struct setup *setup, const char *name, const char *path)
{
    struct checkup *checkup = setup->checkup;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!probe_number(PROBE(checkup, "gpu", name), "gpu"))
        checkup_curable(checkup, cure_link(checkup, setup->library, folder, name),
                        "A program that opens %s gets %s, which leads to no GPU.", name, path);
}

/* Programs open the library under either name, and a machine often has only one. */
static void check_usual_name(const struct setup *setup, const char *name)
{
    struct checkup *checkup = setup->checkup;
    struct driver driver = driver_from(checkup, name, PROBE(checkup, "library", name));
    const char *error = driver.error;
    if (driver.mishap) {
        /* An ICD Loader starts its drivers at once, so this need not be its own fault. */
        if (!setup->has_mishap || !setup->library)
            checkup_problem(checkup, "%s %s as it was opened.", name, driver.mishap);
    } else if (!error && setup->has_gpu && !is_same_file(driver.path, setup->library)) {
        check_second_library(setup, name, driver.path);
    } else if (error && dependency_in(checkup, error, name)) {
        explain_unloadable(checkup, file_meant(checkup, name) ?: name, error);
    } else if (error && setup->library) {
        bool is_blocked = !missing_library_in(checkup, error);
        const char *folder = folder_for_links(checkup, setup->library, is_blocked);
        checkup_curable(checkup, cure_link(checkup, setup->library, folder, name),
                        "A program that opens %s finds no such library.", name);
    } else if (error) {
        explain_if_installed(checkup, name, error);
    }
}

static void explain_mishap(const struct setup *setup, const char *mishap)
{
    struct checkup *checkup = setup->checkup;
    checkup_problem(checkup, "OpenCL %s while listing its devices.", mishap);
    const char *unbound =
        setup->library ? probe_text(PROBE(checkup, "library", setup->library), "unbound") : "";
    if (*unbound)
        explain_unloadable(checkup, setup->library, unbound);
}

static void explain_no_device(const struct setup *setup, struct probe_result listing)
{
    const struct icds *icds = &setup->icds;
    if (!setup->has_loader || icds->chosen->len > 0 || probe_number(listing, "platforms"))
        checkup_problem(
            setup->checkup,
            "OpenCL's driver finds no device. Its kernel module may not be loaded, or "
            "the user may not open its device node. Mesa's Rusticl needs the name of the "
            "GPU's driver, as in RUSTICL_ENABLE=panfrost.");
    else if (icds->hidden->len > 0)
        checkup_curable(setup->checkup, "unset " ICD_VARIABLE " OPENCL_VENDOR_PATH",
                        "OpenCL has no driver: there is no .icd file in %s, which the environment "
                        "names in place of the usual folder.",
                        icds->folder);
    else
        checkup_problem(
            setup->checkup,
            "OpenCL has no driver: there is no .icd file in %s. Install "
            "the GPU's driver. If it is in an unusual place, name its folder with --libraries.",
            icds->folder);
}

void check_opencl_setup(struct checkup *checkup, struct probe_result listing, bool has_gpu)
{
    const char *library = probe_text(listing, "library");
    struct setup setup = {.checkup = checkup,
                          .library = *library ? library : NULL,
                          .has_loader = is_icd_loader(library),
                          .has_gpu = has_gpu,
                          .has_device = probe_number(listing, "devices") > 0,
                          .has_mishap = listing.mishap != NULL,
                          .icds = icds_read(checkup->pool),
                          .strays = pool_list(checkup->pool)};
    guint earlier = checkup->problems->len;
    checkup_fact(checkup, "OpenCL library: %s",
                 *library ? library : probe_text(listing, "unloadable"));
    if (!has_gpu)
        find_strays(&setup);
    FOR_EACH (struct icd, icd, setup.icds.chosen)
        check_icd(&setup, icd);
    FOR_EACH (struct driver, stray, setup.strays)
        advise_on_stray(&setup, stray);
    bool is_explained = checkup->problems->len > earlier;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++)
        check_usual_name(&setup, usual_names[i]);

    if (listing.mishap)
        explain_mishap(&setup, listing.mishap);
    else if (!is_explained && *library && !setup.has_device)
        explain_no_device(&setup, listing);
    else if (!is_explained && !*library && checkup->runs_no_kernel)
        checkup_problem(checkup, "There is no OpenCL library: %s.",
                        probe_text(listing, "unloadable"));
}
