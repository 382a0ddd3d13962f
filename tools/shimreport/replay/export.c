/*
 * No file is named after anything in the capture, and the Makefile is always the same. The
 * capture's texts appear only as escaped C strings, in the kernel's own file, and in README.txt.
 */
#include "shimreport/replay/export.h"

#include "base/files.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/replay/export_tables.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

EMBED_TEXT(reproducer_code, "tools/shimreport/replay/reproducer.c.in");
EMBED_TEXT(reproducer_makefile, "tools/shimreport/replay/reproducer.mk");

/* It is the repaired kernel that shows a fault which came only once the driver had taken it. */
static enum version version_at_fault(const struct capture *capture, const struct check *check)
{
    const struct capture_outcome *outcome = capture->outcome;
    bool has_failed_late =
        !outcome || outcome->late_status || check->board.verdict == VERDICT_DIFFERENT;
    return capture->repair && has_failed_late ? VERSION_REPAIRED : VERSION_ORIGINAL;
}

static const char *describe_fault(const struct export *export)
{
    struct pool *pool = export->pool;
    const struct capture *capture = export->capture;
    const struct judgement *board = &export->check->board;
    const char *failure = saved_failure(pool, capture);
    bool is_of_original =
        capture->repair && version_at_fault(capture, export->check) == VERSION_ORIGINAL;
    if (is_of_original && capture->repair->parts > 0)
        return "The fault: the launch had to be split into shorter ones. Here it is whole.";
    if (is_of_original)
        return pool_printf(pool, "The fault: the driver does not run groups of %s, as %s.",
                           format_sizes(pool, capture->launch->has_local
                                                  ? capture->launch->local
                                                  : capture->launch->required),
                           capture->repair->problem ? capture->repair->problem : "it says");
    if (failure)
        return pool_printf(pool, "The fault: %s.", failure);
    if (board->verdict == VERDICT_DIFFERENT)
        return pool_printf(
            pool, "The fault: the output is wrong. %s",
            mismatch_text(pool, &board->mismatch, "on another device", "on this one"));
    return "No fault of this launch is known.";
}

static size_t judged_regions(const struct export *export)
{
    const struct check *check = export->check;
    size_t count = 0;
    if (!check->reference.expected)
        return 0;
    FOR_EACH (struct region, region, check->regions)
        count += export_compares(export, region);
    return count;
}

static const char *describe_test(const struct export *export)
{
    const struct check *check = export->check;
    if (!export->capture->launch)
        return "The reproducer builds the program.";
    if (judged_regions(export) == 0)
        return "The reproducer makes the launch. It does not check the output, because no device "
               "gave one that is known to be right.";
    return pool_printf(
        export->pool, "The reproducer makes the launch, and compares its output with that of %s.%s",
        check->device->name,
        judged_regions(export) < check->regions->len ? " Memory of an unknown type is left out."
                                                     : "");
}

G_GNUC_PRINTF(2, 3) static void add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = terminal_defuse(line);
    g_string_append_printf(text, "%s\n", safe);
}

/* The lines of shimreport doctor, from the answers that the device gave to the capture. */
static void add_device_block(struct pool *pool, GString *text, const struct capture *capture)
{
    const struct capture_device *device = capture->device;
    g_string_append(text, "\nFor a bug report:\n```\n");
    add_line(text, "gpushim %s in %s, a %u-bit program",
             text_or_empty(capture->origin->shim_version), text_or_empty(capture->origin->program),
             8 * (unsigned)capture->origin->pointer_size);
    add_line(text, "OpenCL platform: %s; %s", text_or_empty(device->platform),
             text_or_empty(device->platform_version));
    add_line(text, "OpenCL device: %s", text_or_empty(device->name));
    add_line(text, "  %s; %s; driver %s", text_or_empty(device->vendor),
             text_or_empty(device->version), text_or_empty(device->driver_version));
    add_line(text, "  units %" PRIu64 "; groups of %" PRIu64 "; %s, %s local",
             device->compute_units, device->max_group, format_bytes(pool, device->global_memory),
             format_bytes(pool, device->local_memory));
    add_line(text, "  items %s; %" PRIu64 " address bits; %s; %s",
             format_sizes(pool, device->max_items), device->address_bits,
             text_or_empty(device->language_version), text_or_empty(device->profile));
    add_line(text, "  extensions: %s", text_or_empty(device->extensions));
    if (capture->launch)
        add_line(text, "  %s kernel: it reports groups of up to %" PRIu64 "; %s local, %s private",
                 capture->launch->kernel, capture->launch->max_group,
                 format_bytes(pool, capture->launch->local_memory),
                 format_bytes(pool, capture->launch->private_memory));
    g_string_append(text, "```\n");
}

static void add_text(struct export *export, const char *name, GString *text)
{
    size_t size = text->len;
    export_add(export, name, pool_keep(export->pool, g_string_free(text, FALSE), g_free), size);
}

static void add_readme(struct export *export, const struct reproducer *made)
{
    const struct capture_outcome *outcome = export->capture->outcome;
    GString *text = g_string_new(NULL);
    add_line(text, "A reproducer for %s.", saved_subject(export->capture));
    add_line(text, "%s", made->fault);
    add_line(text, "%s", made->test);
    g_string_append(
        text,
        "\n    make run\n\n"
        "It needs a C99 compiler, the OpenCL headers and a driver. The program ends with 0 if\n"
        "the fault is gone, with 1 or a signal if it is still there, and with 2 if it cannot\n"
        "tell. It takes the device that is named below, or else the first. \"make run DEVICE=1\"\n"
        "takes another. The kernel's headers are copied into its file.\n");
    add_device_block(export->pool, text, export->capture);
    g_auto(GStrv) log = g_strsplit(outcome ? text_or_empty(outcome->log) : "", "\n", 0);
    g_string_append(text, *log ? "\nThe log of the build:\n" : "");
    for (char **line = log; *line; line++)
        add_line(text, "    %s", *line);
    add_text(export, "README.txt", text);
}

static void add_code(struct export *export)
{
    g_auto(GStrv) pieces = g_regex_split_simple("@VERSION@|@TABLES@\n\n", reproducer_code, 0, 0);
    GString *code = g_string_new(NULL);
    g_string_printf(code, "%s%u%s", pieces[0], export_opencl_version(export), pieces[1]);
    export_write_tables(export, code);
    add_text(export, "reproducer.c", g_string_append(code, pieces[2]));
    export_add(export, "Makefile", reproducer_makefile, strlen(reproducer_makefile));
}

static bool is_free(const char *folder)
{
    struct stat status;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return listing ? !g_dir_read_name(listing) : lstat(folder, &status) != 0;
}

/* Returns NULL, or what went wrong. */
static const char *write_files(const struct export *export, const char *folder)
{
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return pool_printf(export->pool, "cannot make %s: %s", folder, g_strerror(errno));
    FOR_EACH (struct export_file, file, export->files) {
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        bool is_written = descriptor >= 0 && file_write(descriptor, file->data, file->size);
        if (descriptor < 0 || close(descriptor) != 0 || !is_written)
            return pool_printf(export->pool, "cannot write %s: %s", path, g_strerror(errno));
    }
    return NULL;
}

struct reproducer export_capture(struct pool *pool, const struct capture *capture,
                                 const struct machine *machine, const char *folder)
{
    if (capture->obstacles.count > 0)
        return (struct reproducer){.problem = pool_printf(pool, "%s cannot be exported: %s",
                                                          saved_subject(capture),
                                                          capture->obstacles.items[0].reason)};
    if (!is_free(folder))
        return (struct reproducer){.problem =
                                       pool_printf(pool,
                                                   "%s is not an empty folder, and nothing in it "
                                                   "was overwritten. Name a new one.",
                                                   folder)};
    struct check check = check_capture(
        pool, capture,
        &(struct check_options){machine, TOLERANCE_BY_SOURCE, .needs_reference = true});
    struct export export = {pool, capture,
                            version_parts(pool, capture, version_at_fault(capture, &check)), &check,
                            .files = pool_list(pool)};
    /* The reproducer makes one launch, and a fault of the parts need not show in that. */
    export.is_inconclusive =
        export.parts.split > 0 ||
        (!capture->repair && !saved_failure(pool, capture) && judged_regions(&export) == 0);
    struct reproducer made = {.fault = describe_fault(&export), .test = describe_test(&export)};
    add_readme(&export, &made);
    add_code(&export);
    made.problem = write_files(&export, folder);
    return made;
}
