/* Collecting a checkup's results, and the part of it that needs no driver. */
#include "base/files.h"
#include "rules/sections.h"
#include "shimreport/doctor/doctor.h"

#include <unistd.h>

G_GNUC_PRINTF(3, 0)
static void add_line(struct pool *pool, GPtrArray *lines, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    const char *line = pool_string(pool, text);
    if (line[0] == ' ' || !g_ptr_array_find(lines, line, NULL))
        g_ptr_array_add(lines, (char *)line);
}

void checkup_fact(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(checkup->pool, checkup->facts, format, arguments);
    va_end(arguments);
}

void checkup_problem(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(checkup->pool, checkup->problems, format, arguments);
    va_end(arguments);
}

void checkup_rule(struct checkup *checkup, const char *name, const char *device)
{
    SCOPED_TEXT(item);
    item_write(&item,
               pool_printf(checkup->pool, "%s*", device)); /* drivers pad their names with spaces */
    g_string_append_printf(checkup->rules, "%s[%s]\ndevice = %s\n", checkup->rules->len ? "\n" : "",
                           name, text_string(&item));
}

struct probe_result checkup_probe(struct checkup *checkup, const char *const *words)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    for (char **word = checkup->launcher; word && *word; word++)
        g_ptr_array_add(command, *word);
    g_ptr_array_add(command, (char *)checkup->prober);
    do
        g_ptr_array_add(command, (char *)*words);
    while (*words++);
    return isolate_program(checkup->pool, checkup->timeout_seconds, (const char **)command->pdata);
}

void check_device_nodes(struct checkup *checkup)
{
    static const char *const patterns[] = {"galcore",      "mali*",         "kgsl-3d*",   "vcio",
                                           "dri/renderD*", "nvidia[0-9c]*", "nvhost-gpu", "kfd"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        glob_t nodes;
        if (!file_find(checkup->device_folder, patterns[i], &nodes))
            continue;
        for (size_t node = 0; node < nodes.gl_pathc; node++) {
            const char *path = nodes.gl_pathv[node];
            struct stat status = {0};
            stat(path, &status);
            checkup_fact(checkup, "Node %s: mode %03o, group %u", path,
                         (unsigned)status.st_mode & 0777, (unsigned)status.st_gid);
            if (access(path, R_OK | W_OK) != 0)
                checkup_problem(checkup,
                                "This user may not open %s. Join the group that owns it (usually "
                                "video or render), or add a udev rule.",
                                path);
        }
        globfree(&nodes);
    }
}
