/*
 * Each process of a run writes the run's number into its trace, and the shim never replaces a trace
 * that has its own number or that of a run in progress. A process that finds its name taken adds
 * its pid to it. So the run's traces are the files near the given name that were not there before,
 * less those of other runs.
 *
 * Each process also enters its trace in the run's roll. That finds a trace which the command gave
 * another name, and shows when one is lost. The roll alone is not enough, since a process in a
 * container, on another host or of another user cannot reach it.
 */
#include "shimreport/commands/run_traces.h"

#include "base/files.h"
#include "formats/trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct run_traces {
    struct pool *pool;
    uint32_t run;
    const char *name;    /* as the shim gets it */
    bool is_own_name;    /* it has the run's number, so runs inside this one share it */
    GHashTable *earlier; /* what identity_of() gave for the files already seen */
    char *roll;          /* NULL if none could be made */
};

static const char *absolute_name(struct pool *pool, const char *given)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) here = g_string_new(folder);
    g_string_replace(here, "%", "%%", 0);
    return pool_keep(pool, g_canonicalize_filename(given, here->str), g_free);
}

static void choose_name(struct run_traces *traces, const char *given)
{
    if (!given || !*given)
        given = access(".", W_OK) == 0 ? "." : g_get_tmp_dir();
    traces->name = absolute_name(traces->pool, given);
    traces->is_own_name = g_str_has_suffix(given, "/") || g_file_test(given, G_FILE_TEST_IS_DIR);
    if (traces->is_own_name)
        traces->name = pool_keep(
            traces->pool,
            g_strdup_printf("%s/gpushim.%%e.%%p.run%" PRIu32 ".trace", traces->name, traces->run),
            g_free);
}

/* The name as a path, up to the first part that differs from process to process. */
static char *fixed_start(const char *name, bool *is_whole)
{
    GString *start = g_string_new(NULL);
    for (; *name && !(name[0] == '%' && name[1] && strchr("pehr", name[1])); name++) {
        name += name[0] == '%' && name[1] == '%';
        g_string_append_c(start, *name);
    }
    *is_whole = !*name;
    return g_string_free(start, FALSE);
}

/* A pattern for glob() that takes in what each % stands for, and the pid that a newcomer adds. */
static char *pattern_of(const char *name)
{
    GString *pattern = g_string_new(NULL);
    const char *extension = strrchr(base_name(name), '.');
    for (const char *at = name; *at; at++) {
        if (at == extension)
            g_string_append(pattern, "{,.[0-9]*}");
        if (at[0] == '%' && at[1] && strchr("pehr%", at[1]))
            g_string_append_c(pattern, *++at == '%' ? '%' : '*');
        else
            g_string_append_printf(pattern, strchr("*?[{},\\", *at) ? "\\%c" : "%c", *at);
    }
    return g_string_free(g_string_append(pattern, extension ? "" : "{,.[0-9]*}"), FALSE);
}

/* True also for a trace that was cut off inside its header, or before it. */
static bool read_header(const char *path, struct trace_header *header, struct stat *status)
{
    *header = (struct trace_header){0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_file = fstat(descriptor, status) == 0 && S_ISREG(status->st_mode);
    ssize_t size = is_file ? read(descriptor, header, sizeof *header) : -1;
    close(descriptor);
    return size >= 0 &&
           memcmp(header->magic, TRACE_MAGIC, MIN((size_t)size, sizeof header->magic)) == 0;
}

static char *identity_of(struct pool *pool, const struct trace_header *header,
                         const struct stat *status)
{
    return (char *)pool_printf(pool, "%ju %ju %" PRIu64 " %" PRIu32, (uintmax_t)status->st_dev,
                               (uintmax_t)status->st_ino, header->process_id, header->run);
}

static void add_once(struct run_traces *traces, const char *path, const struct trace_header *header,
                     const struct stat *status, GPtrArray *paths)
{
    if (g_hash_table_add(traces->earlier, identity_of(traces->pool, header, status)))
        g_ptr_array_add(paths, pool_keep(traces->pool, g_strdup(path), g_free));
}

/* A trace with no run's number is from a process that lost the variable, or from an older shim. */
static GPtrArray *list_new_near_name(struct run_traces *traces)
{
    GPtrArray *paths = pool_list(traces->pool);
    g_autofree char *pattern = pattern_of(traces->name);
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct trace_header header;
        struct stat status;
        if (!read_header(found.gl_pathv[i], &header, &status))
            continue;
        /* Under a name such as %e, an empty file may be any of the command's own. */
        bool is_trace = status.st_size > 0 || !strchr(traces->name, '%') ||
                        g_str_has_suffix(found.gl_pathv[i], ".trace");
        if (header.run == traces->run || (is_trace && (header.run == 0 || traces->is_own_name)))
            add_once(traces, found.gl_pathv[i], &header, &status, paths);
    }
    globfree(&found);
    return paths;
}

static void add_from_roll(struct run_traces *traces, const char *entry, struct run_harvest *harvest)
{
    struct trace_header header;
    struct stat status;
    bool has_failed = starts_with(entry, TRACE_ROLL_FAILED);
    if (!has_failed && read_header(entry, &header, &status) &&
        (header.run == traces->run || header.run == 0)) {
        add_once(traces, entry, &header, &status, harvest->paths);
        return;
    }
    harvest->lost = pool_string(traces->pool, has_failed ? entry + 1 : entry);
    harvest->loss =
        pool_printf(traces->pool, "the trace %s %s", harvest->lost,
                    has_failed ? "could not be written" : "was removed, or cannot be read");
}

struct run_harvest run_traces_end(struct run_traces *traces)
{
    if (!traces)
        return (struct run_harvest){0};
    struct run_harvest harvest = {.paths = list_new_near_name(traces)};
    g_autofree char *entries = NULL;
    size_t size = 0;
    if (traces->roll && g_file_get_contents(traces->roll, &entries, &size, NULL)) {
        for (size_t at = 0; at < size; at += strlen(entries + at) + 1)
            add_from_roll(traces, entries + at, &harvest);
    }
    if (traces->roll)
        unlink(traces->roll);
    g_clear_pointer(&traces->roll, g_free);
    return harvest;
}

static void open_roll(struct run_traces *traces)
{
    int descriptor = g_file_open_tmp("gpushim-roll-XXXXXX", &traces->roll, NULL);
    if (descriptor < 0) {
        g_unsetenv(TRACE_ROLL_VARIABLE);
        return;
    }
    close(descriptor);
    g_autofree char *absolute = g_canonicalize_filename(traces->roll, NULL);
    g_setenv(TRACE_ROLL_VARIABLE, absolute, TRUE);
}

struct run_traces *run_traces_begin(struct pool *pool)
{
    const char *given = g_getenv("GPUSHIM_TRACE");
    if (given && same_word(given, "off"))
        return NULL;
    struct run_traces *traces = POOL_NEW(pool, struct run_traces);
    /* The random part tells apart runs in containers, where the pid repeats. */
    uint32_t run = (uint32_t)g_random_int_range(0, INT32_MAX) & ~(uint32_t)TRACE_RUN_PID_MASK;
    *traces = (struct run_traces){pool, run | (uint32_t)getpid(), .earlier = pool_table(pool)};
    choose_name(traces, given);
    bool is_whole;
    g_autofree char *start = fixed_start(traces->name, &is_whole);
    g_autofree char *folder = g_path_get_dirname(start);
    g_mkdir_with_parents(folder, 0700);
    g_setenv("GPUSHIM_TRACE", traces->name, TRUE);
    g_setenv(TRACE_RUN_VARIABLE, pool_printf(pool, "%" PRIu32, traces->run), TRUE);
    list_new_near_name(traces);
    open_roll(traces);
    return traces;
}

const char *run_traces_problem(const struct run_traces *traces)
{
    bool is_whole;
    g_autofree char *start = fixed_start(traces->name, &is_whole);
    g_autofree char *folder = g_path_get_dirname(start);
    g_autofree char *probe = g_build_filename(folder, ".gpushim-XXXXXX", NULL);
    int descriptor = g_mkstemp(probe);
    if (descriptor < 0)
        return pool_printf(traces->pool, "no trace can be written in %s: %s", folder,
                           g_strerror(errno));
    close(descriptor);
    unlink(probe);
    struct trace_header header;
    struct stat status;
    if (is_whole && lstat(start, &status) == 0 && !read_header(start, &header, &status))
        return pool_printf(traces->pool, "%s exists and is not a trace", start);
    return NULL;
}
