/* shimreport run: runs a command under the shim, and reports on each of its processes. */
#include "base/files.h"
#include "formats/settings.h"
#include "shimreport/commands/endings.h"
#include "shimreport/commands/no_work.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/read/trace.h"
#include "shimreport/render/terminal.h"

#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* GPUSHIM_MAX_SITES becomes --max-sites. */
static const char *option_name(struct pool *pool, const struct setting *setting)
{
    char *name = g_ascii_strdown(setting->variable + strlen("GPUSHIM_"), -1);
    return pool_keep(pool, g_strdelimit(name, "_", '-'), g_free);
}

static gboolean set_variable(const char *option, const char *value, void *pool, GError **error)
{
    const struct setting *setting = setting_table;
    while (strcmp(option_name(pool, setting), option + 2) != 0)
        setting++;
    SCOPED_TEXT(problem);
    struct settings parsed;
    g_autofree char *clean = setting_clean(setting, value);
    if (clean && setting_parse(setting, clean, &parsed, &problem))
        return g_setenv(setting->variable, clean, TRUE);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s=%s %s", option, value,
                text_string(&problem));
    return FALSE;
}

static GOptionGroup *setting_options(struct pool *pool)
{
    GOptionGroup *group = g_option_group_new("shim", "", "", pool, NULL);
    for (const struct setting *setting = setting_table; setting->variable; setting++) {
        const GOptionEntry entries[] = {
            {option_name(pool, setting), 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
             set_variable, pool_printf(pool, "Sets %s", setting->variable), setting->values},
            {0}};
        g_option_group_add_entries(group, entries);
    }
    return group;
}

static const char *describe_settings(struct pool *pool)
{
    char *text = NULL;
    size_t size = 0;
    struct terminal page = {open_memstream(&text, &size), .width = 80};
    for (const struct setting *setting = setting_table; page.file && setting->variable; setting++) {
        terminal_line(&page, STYLE_PLAIN, setting->variable,
                      *setting->default_value
                          ? pool_printf(pool, " (default: %s)", setting->default_value)
                          : "");
        terminal_paragraph(&page, STYLE_PLAIN, "  ", setting->help);
    }
    if (page.file)
        fclose(page.file);
    return pool_keep(pool, text, free);
}

/* Beside this program, in one of its prefix's library folders, or else wherever the dynamic linker
 * looks. */
static char *find_shim(void)
{
    static const char *const places[] = {"libgpushim.so", "../lib/libgpushim.so",
                                         "../lib64/libgpushim.so", "../lib/*/libgpushim.so"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        glob_t found;
        if (!file_find(folder, places[i], &found))
            continue;
        char *path = found.gl_pathc == 1 ? g_canonicalize_filename(found.gl_pathv[0], NULL) : NULL;
        globfree(&found);
        if (path)
            return path;
    }
    return g_strdup("libgpushim.so");
}

static void append_to_variable(const char *variable, const char *value)
{
    const char *old = g_getenv(variable);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);
    g_setenv(variable, joined, TRUE);
}

static void preload_shim(void)
{
    g_autofree char *shim = find_shim();
    g_autofree char *folder = g_path_get_dirname(shim);
    /* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
    if (strchr(shim, ' '))
        append_to_variable("LD_LIBRARY_PATH", folder);
    append_to_variable("LD_PRELOAD", strchr(shim, ' ') ? base_name(shim) : shim);
}

/* Sets GPUSHIM_TRACE, and returns it. The name has our pid, to tell this run's traces from others.
 */
static char *choose_trace(void)
{
    const char *given = g_getenv("GPUSHIM_TRACE");
    if (given && same_word(given, "off"))
        return NULL;
    if (!given || !*given)
        given = access(".", W_OK) == 0 ? "." : g_get_tmp_dir();
    g_autoptr(GString) here = g_string_new_len(NULL, 0);
    g_autofree char *folder = g_get_current_dir();
    if (given[0] != '/')
        g_string_replace(g_string_append(here, folder), "%", "%%", 0);
    g_autofree char *path = g_canonicalize_filename(given, given[0] == '/' ? "/" : here->str);
    bool is_folder = g_str_has_suffix(given, "/") || g_file_test(given, G_FILE_TEST_IS_DIR);
    if (is_folder && !strchr(given, '%'))
        g_mkdir_with_parents(given, 0700);
    char *chosen = is_folder
                       ? g_strdup_printf("%s/gpushim.%%e.%%p.run%d.trace", path, (int)getpid())
                       : g_strdup(path);
    g_setenv("GPUSHIM_TRACE", chosen, TRUE);
    return chosen;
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

/* Traces by path, with the process that wrote each, so that the new ones can be told afterwards. */
static GPtrArray *list_traces(struct pool *pool, const char *name, GHashTable *seen)
{
    g_autofree char *pattern = pattern_of(name);
    GPtrArray *fresh = pool_list(pool);
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return fresh;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct pool *scratch = pool_new();
        struct trace trace;
        if (!trace_open(scratch, found.gl_pathv[i], &trace) &&
            g_hash_table_add(seen, (char *)pool_printf(pool, "%s %" G_GUINT64_FORMAT,
                                                       found.gl_pathv[i], trace.header.process_id)))
            g_ptr_array_add(fresh, pool_keep(pool, g_strdup(found.gl_pathv[i]), g_free));
        pool_free(scratch);
    }
    globfree(&found);
    return fresh;
}

/* Returns the command's wait status, or -1 with errno set if it cannot be started. */
static int run_and_wait(char **command, pid_t *started)
{
    sigset_t awaited;
    sigset_t original;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&awaited, passed_signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &original);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(started, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    int status = -1;
    while (!error && waitpid(*started, &status, WNOHANG) == 0) {
        siginfo_t info;
        /* What comes from the terminal has reached the command already. */
        if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD &&
            info.si_code != SI_KERNEL)
            kill(*started, info.si_signo);
    }
    sigdelset(&awaited, SIGCHLD);
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original, NULL);
    errno = error;
    return status;
}

static int end_as(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core would replace the command's */
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int run_and_report(struct pool *pool, const struct reporting *reporting, char **command)
{
    g_autofree char *name = choose_trace();
    GHashTable *seen = pool_table(pool);
    if (name)
        list_traces(pool, name, seen);
    preload_shim();
    pid_t child = 0;
    int status = run_and_wait(command, &child);
    if (status == -1) {
        int error = errno;
        print_error("cannot run %s: %s", command[0], g_strerror(error));
        return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    GPtrArray *traces = name ? list_traces(pool, name, seen) : pool_list(pool);
    bool has_traces = traces->len > 0;
    endings_record(traces, child, status);
    g_ptr_array_add(traces, NULL);
    int verdict = has_traces ? (int)reporting_run(reporting, (char **)traces->pdata) : STATUS_FINE;
    if (name && !has_traces)
        verdict = (int)reporting_conclude(reporting, no_work_report(command, child, status));
    return status != 0 ? end_as(status) : verdict;
}

int command_run(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    struct pool *pool = pool_new();
    GOptionContext *context = g_option_context_new("-- COMMAND [ARGUMENT...]");
    g_option_context_set_summary(
        context, "Runs a command under the shim, then reports on it and its children. Exits as\n"
                 "the command did, or with 1 if it succeeded and --fail-on applies.");
    g_option_context_set_description(context, describe_settings(pool));
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_set_main_group(context, setting_options(pool));
    reporting_add_options(&reporting, context);
    int status = STATUS_TROUBLE;
    if (parse_options(context, &count, &arguments) && reporting_prepare(&reporting)) {
        if (count > 1)
            status = run_and_report(pool, &reporting, arguments + 1);
        else
            print_error("run needs a command, as in: shimreport run -- python3 app.py");
    }
    pool_free(pool);
    return status;
}
