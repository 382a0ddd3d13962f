#include "shimreport/commands/captures.h"

#include "base/files.h"
#include "formats/capture_file.h"
#include "shimreport/render/terminal.h"
#include "shimreport/replay/verdicts.h"

#include <stdlib.h>

enum {
    USUAL_TIMEOUT_SECONDS = 60,
    LONGEST_TIMEOUT_SECONDS = 86400,
};

void selection_add_options(struct selection *selection, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME, &selection->kernel,
         "Only this kernel; * and ? are wild", "NAME"},
        {"device", 0, 0, G_OPTION_ARG_FILENAME, &selection->device,
         "Use this device, by number or part of its name", "DEVICE"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &selection->timeout_seconds,
         "When a driver counts as hung (default: 60)", "SECONDS"},
        {0},
    };
    selection->timeout_seconds = USUAL_TIMEOUT_SECONDS;
    g_option_context_add_main_entries(context, entries, NULL);
}

bool selection_wants(const struct selection *selection, const char *kernel)
{
    const char *pattern = selection->kernel;
    return !pattern || patterns_match((struct strings){&pattern, 1}, kernel);
}

/* False unless `path` is a capture, or a folder of them. */
static bool add_named_captures(struct pool *pool, GPtrArray *files, const char *path)
{
    glob_t found;
    if (g_str_has_suffix(path, CAPTURE_FILE_SUFFIX)) {
        g_ptr_array_add(files, (char *)path);
        return true;
    }
    if (!file_find(path, "*" CAPTURE_FILE_SUFFIX, &found))
        return false;
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(files, pool_keep(pool, g_strdup(found.gl_pathv[i]), g_free));
    globfree(&found);
    return true;
}

static bool list_files(struct selection *selection, char *const *paths, GPtrArray *files)
{
    GPtrArray *traces = pool_list(selection->pool);
    for (char *const *path = paths; *path; path++) {
        if (!add_named_captures(selection->pool, files, *path))
            g_ptr_array_add(traces, *path);
    }
    if (*paths && traces->len == 0)
        return true;
    g_ptr_array_add(traces, NULL);
    SCOPED_REPORTING(reporting);
    selection->report = reporting_read(&reporting, (char *const *)traces->pdata);
    if (!selection->report)
        return false;
    const GPtrArray *processes = selection->report->processes;
    FOR_EACH (struct process, process, processes)
        g_ptr_array_extend(files, captures_of(selection->pool, process), NULL, NULL);
    if (files->len == 0)
        print_error(
            "%s has no captures. Run the program with GPUSHIM_CAPTURE=repairs,failures, and "
            "keep the folder that ends in " CAPTURE_FOLDER_SUFFIX " beside the trace.",
            ((struct process *)processes->pdata[0])->path);
    return files->len > 0;
}

/* As happens with app.trace*, which names both a trace and its folder of captures. */
static bool is_named_again(struct pool *pool, GHashTable *seen, const char *path)
{
    char *real = realpath(path, NULL);
    return real && !g_hash_table_add(seen, pool_keep(pool, real, free));
}

/* Returns the names of the kernels that were left out. */
static GPtrArray *open_files(struct selection *selection, const GPtrArray *files)
{
    GPtrArray *others = pool_list(selection->pool);
    GHashTable *seen = pool_table(selection->pool);
    FOR_EACH (const char, path, files) {
        if (is_named_again(selection->pool, seen, path))
            continue;
        struct saved_capture *saved = POOL_NEW(selection->pool, struct saved_capture);
        const char *problem = saved_open(selection->pool, saved->path = path, &saved->capture);
        const char *subject =
            problem ? NULL : pool_string(selection->pool, saved_subject(saved->capture));
        if (problem) {
            print_error("%s: %s", path, problem);
            selection->unreadable++;
        } else if (selection_wants(selection, subject)) {
            g_ptr_array_add(selection->captures, saved);
        } else if (!g_ptr_array_find(others, subject, NULL)) {
            g_ptr_array_add(others, (char *)subject);
        }
    }
    return others;
}

bool selection_open(struct selection *selection, char *const *paths)
{
    if (!(selection->timeout_seconds > 0 &&
          selection->timeout_seconds <= LONGEST_TIMEOUT_SECONDS)) {
        print_error("--timeout must be above 0, and at most %d seconds", LONGEST_TIMEOUT_SECONDS);
        return false;
    }
    selection->pool = pool_new();
    selection->captures = pool_list(selection->pool);
    GPtrArray *files = pool_list(selection->pool);
    if (!list_files(selection, paths, files))
        return false;
    GPtrArray *others = open_files(selection, files);
    if (selection->captures->len == 0 && others->len > 0) {
        g_ptr_array_add(others, NULL);
        g_autofree char *names = g_strjoinv(", ", (char **)others->pdata);
        print_error("no capture is of the kernel %s. There are captures of: %s", selection->kernel,
                    names);
    }
    return selection->captures->len > 0;
}

struct machine selection_machine(const struct selection *selection)
{
    /* A shim that is preloaded here would repair the original too, and so hide every difference. */
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (starts_with(*name, "GPUSHIM_"))
            g_unsetenv(*name);
    }
    g_setenv("GPUSHIM_REPAIR", "off", TRUE);
    g_setenv("GPUSHIM_TRACE", "off", TRUE);
    return machine_survey(selection->pool, selection->timeout_seconds, selection->device);
}

void selection_clear(struct selection *selection)
{
    g_free(selection->kernel);
    g_free(selection->device);
    g_clear_pointer(&selection->report, report_free);
    g_clear_pointer(&selection->pool, pool_free);
}
