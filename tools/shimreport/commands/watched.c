#include "shimreport/commands/watched.h"

#include "base/files.h"
#include "shimreport/read/live.h"

unsigned watched_pid(const char *name)
{
    guint64 pid = 0;
    if (!g_file_test(name, G_FILE_TEST_EXISTS))
        g_ascii_string_to_unsigned(name, 10, 1, INT32_MAX, &pid, NULL);
    return (unsigned)pid;
}

/* Whether `name` is what a process writes when it finds `taken` in use: x.PID.trace for x.trace. */
static bool is_in_place_of(const char *name, const char *taken)
{
    const char *extension = strrchr(taken, '.') ? strrchr(taken, '.') : "";
    size_t stem = strlen(taken) - strlen(extension);
    if (strncmp(name, taken, stem) != 0 || name[stem] != '.' || !g_ascii_isdigit(name[stem + 1]))
        return false;
    const char *number = name + stem + 1;
    return strcmp(number + strspn(number, "0123456789-"), extension) == 0;
}

/* Adds the traces of a folder, or only those that stand in for the file `taken`. */
static void add_folder(GPtrArray *paths, const char *folder, const char *taken)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    if (!files && !taken)
        g_ptr_array_add(paths, g_strdup(folder));
    for (const char *name; files && (name = g_dir_read_name(files));) {
        if (taken ? is_in_place_of(name, taken) : g_str_has_suffix(name, ".trace"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
}

static void add_candidates(GPtrArray *paths, const char *name)
{
    if (watched_pid(name)) {
        char *trace = live_trace_of(watched_pid(name));
        if (trace)
            g_ptr_array_add(paths, trace);
    } else if (g_file_test(name, G_FILE_TEST_IS_DIR)) {
        add_folder(paths, name, NULL);
    } else {
        g_autofree char *folder = g_path_get_dirname(name);
        g_ptr_array_add(paths, g_strdup(name));
        add_folder(paths, folder, base_name(name));
    }
}

/* A trace with two names, such as a link to the latest one, counts once. */
static char *identity_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return g_strdup(path);
    return g_strdup_printf("%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
}

struct watched watched_find(char *const *names)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    if (!*names)
        add_folder(candidates, ".", NULL);
    for (; *names; names++)
        add_candidates(candidates, *names);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *paths = g_ptr_array_new();
    bool has_finished = false;
    FOR_EACH (const char, path, candidates) {
        enum trace_state state = live_state_of(path);
        has_finished |= state == TRACE_FINISHED;
        if ((state == TRACE_LIVE || state == TRACE_UNREADABLE) &&
            g_hash_table_add(seen, identity_of(path)))
            g_ptr_array_add(paths, g_strdup(path));
    }
    g_ptr_array_add(paths, NULL);
    return (struct watched){(char **)g_ptr_array_free(paths, FALSE), has_finished};
}
