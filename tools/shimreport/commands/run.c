/* shimreport run: runs a command under the shim, and reports on each of its processes. */
#include "formats/settings.h"
#include "shimreport/analyse/outcome.h"
#include "shimreport/commands/endings.h"
#include "shimreport/commands/no_work.h"
#include "shimreport/commands/preload.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/commands/run_traces.h"
#include "shimreport/render/terminal.h"

#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* `problem` says why there is no trace. */
static enum exit_status report_nothing(const struct reporting *reporting, const char *problem)
{
    print_error("there is nothing to report, because %s", problem);
    return reporting->gate ? STATUS_TROUBLE : STATUS_FINE;
}

static enum exit_status report_harvest(const struct reporting *reporting,
                                       struct run_harvest harvest, const struct process *command)
{
    g_ptr_array_add(harvest.paths, NULL);
    struct report *report = reporting_read(reporting, (char **)harvest.paths->pdata);
    if (!report)
        return STATUS_TROUBLE;
    find_failed_command(report, command);
    if (harvest.lost)
        find_lost_trace(report, harvest.lost, harvest.loss);
    return reporting_conclude(reporting, report);
}

static int run_and_report(struct pool *pool, const struct reporting *reporting, char **command)
{
    struct run_traces *run = run_traces_begin(pool);
    const char *problem = run ? run_traces_problem(run) : "traces are off";
    if (reporting->gate && problem) {
        print_error("--fail-on needs a trace, but %s", problem);
        run_traces_end(run);
        return STATUS_TROUBLE;
    }
    enum fit fit = preload_shim(pool, command);
    if (fit == FIT_FATAL) {
        run_traces_end(run);
        return STATUS_TROUBLE;
    }
    pid_t child = 0;
    int status = run_and_wait(command, &child);
    int error = errno;
    struct run_harvest harvest = run_traces_end(run);
    if (status == -1) {
        print_error("cannot run %s: %s", command[0], g_strerror(error));
        return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    enum exit_status verdict = STATUS_FINE;
    if (harvest.paths && harvest.paths->len > 0) {
        endings_record(harvest.paths, child, status);
        verdict =
            report_harvest(reporting, harvest, process_of_command(pool, command, child, status));
    } else if (run && (problem || harvest.loss)) {
        verdict = report_nothing(reporting, problem ? problem : harvest.loss);
    } else if (run) {
        verdict = reporting_conclude(reporting, no_work_report(command, child, status));
        if (fit == FIT_PARTIAL && reporting->gate && verdict == STATUS_FINE) {
            print_error("--fail-on cannot judge a program that the library does not suit");
            verdict = STATUS_TROUBLE;
        }
    }
    return status != 0 ? end_as(status) : (int)verdict;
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
