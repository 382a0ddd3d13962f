/*
 * shimreport watch: reads live traces again and again.
 *
 * A plain watch shows the traces that it is given until their processes end. With a threshold, or
 * with --follow, it looks for the running processes anew each time: one that has ended holds
 * nothing, and one that has not started yet is waited for.
 */
#include "base/typed.h"
#include "shimreport/analyse/compare.h"
#include "shimreport/commands/alarm.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/commands/times.h"
#include "shimreport/commands/watched.h"
#include "shimreport/format.h"
#include "shimreport/read/live.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

#include <signal.h>
#include <unistd.h>

enum {
    GO_ON = -1, /* in place of an exit status */
    /* A number alone that is larger than this is not meant as a time. */
    SECONDS_IN_A_DAY = 86400,
};

struct watch {
    struct reporting *reporting;
    struct alarm alarm;
    char **names;
    char **command; /* NULL if there is none */
    double seconds;
    int rounds; /* those that are left; 0 for no limit */
    gboolean follows;
    gboolean is_quiet;

    struct report *first;    /* the reading that changes are counted from */
    struct report *previous; /* NULL until there is a reading after `first` */
    bool is_waiting;
};

static void forget_readings(struct watch *watch)
{
    g_clear_pointer(&watch->first, report_free);
    g_clear_pointer(&watch->previous, report_free);
    alarm_restart(&watch->alarm);
}

static const struct report *latest_reading(const struct watch *watch)
{
    return watch->previous ? watch->previous : watch->first;
}

/* Takes `now`. If it has none of the last reading's processes, there has been a restart. */
static void keep_reading(struct watch *watch, struct report *now)
{
    bool goes_on = false;
    FOR_EACH (const struct process, process, now->processes)
        goes_on |= watch->first && report_same_process(latest_reading(watch), process);
    if (!goes_on)
        forget_readings(watch);
    g_clear_pointer(&watch->previous, report_free);
    *(watch->first ? &watch->previous : &watch->first) = now;
}

static bool show(const struct watch *watch, struct report *now)
{
    if (watch->reporting->prometheus)
        return reporting_write_metrics(watch->reporting, now);
    if (!watch->is_quiet) {
        struct report *scratch = report_new();
        render_watch(watch->first, now, compare_reports(watch->first, now, scratch));
        report_free(scratch);
    }
    return true;
}

static int read_plainly(struct watch *watch)
{
    /* "The newest trace" must go on meaning the same one, and a pid's trace outlasts it. */
    bool is_chosen = watch->first && (!*watch->names || watched_pid(*watch->names)) &&
                     g_strv_length(watch->names) <= 1;
    g_autofree char *path = NULL;
    if (is_chosen)
        path = g_strdup(((const struct process *)watch->first->processes->pdata[0])->path);
    else if (g_strv_length(watch->names) == 1 && watched_pid(*watch->names))
        path = live_trace_of(watched_pid(*watch->names));
    struct report *now =
        reporting_read(watch->reporting, path ? (char *[]){path, NULL} : watch->names);
    if (!now)
        return STATUS_TROUBLE;
    keep_reading(watch, now);
    if (!show(watch, now))
        return STATUS_TROUBLE;
    FOR_EACH (const struct process, process, now->processes) {
        if (process->state == PROCESS_RUNNING)
            return GO_ON;
    }
    return STATUS_FINE;
}

static int cannot_run(const char *command, int error)
{
    print_error("cannot run %s: %s%s", command, g_strerror(error),
                strchr(command, ' ')
                    ? ". No shell reads the command, so leave out the quotes round it"
                    : "");
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* The command takes the place of this process, so its status and its signals are its own. */
static int raise_alarm(const struct watch *watch, const struct report *now, const char *why)
{
    const struct process *largest = now->processes->pdata[0];
    FOR_EACH (const struct process, process, now->processes)
        largest = process_held_bytes(process) > process_held_bytes(largest) ? process : largest;
    print_error("%s (pid %u): %s.", largest->program, (unsigned)largest->pid, why);
    if (now->leaks->len > 0) {
        const struct site *worst = now->leaks->pdata[0];
        print_error("%s from %s at %s", format_held(now->pool, worst), worst->call,
                    format_place(now->pool, worst->stack));
    }
    if (!watch->command)
        return STATUS_FINDING;
    unsigned pid = live_pid_of(largest->path, largest->pid);
    g_setenv("SHIMREPORT_PID", pid ? pool_printf(now->pool, "%u", pid) : "", TRUE);
    g_setenv("SHIMREPORT_TRACE", largest->path, TRUE);
    g_setenv("SHIMREPORT_REASON", why, TRUE);
    execvp(watch->command[0], watch->command);
    return cannot_run(watch->command[0], errno);
}

static bool has_only_ended_pids(char **names)
{
    bool has_only_those = *names != NULL;
    for (; *names; names++)
        has_only_those &= watched_pid(*names) && !live_is_running(watched_pid(*names));
    return has_only_those;
}

/* A process whose trace has been removed, and that may be leaking still; or NULL. */
static const struct process *lost_process(const struct watch *watch)
{
    if (!watch->first)
        return NULL;
    FOR_EACH (const struct process, process, latest_reading(watch)->processes) {
        if (live_has_lost(process->pid, process->path))
            return process;
    }
    return NULL;
}

/* Or else they would say for ever that the process is running. */
static void write_last_metrics(const struct watch *watch)
{
    FOR_EACH (struct process, process, latest_reading(watch)->processes)
        process->state = PROCESS_STOPPED_SHORT;
    reporting_write_metrics(watch->reporting, latest_reading(watch));
}

/* No process is running, or none that can be seen. */
static int wait_or_end(struct watch *watch, bool has_finished)
{
    if (watch->first && !watch->is_waiting && watch->reporting->prometheus)
        write_last_metrics(watch);
    const struct process *lost = lost_process(watch);
    if (lost) {
        print_error("%s was removed, so pid %u cannot be watched", lost->path, (unsigned)lost->pid);
        return STATUS_TROUBLE;
    }
    if (has_only_ended_pids(watch->names) || (!watch->follows && (has_finished || watch->first))) {
        print_error("the process has ended, so it holds nothing%s",
                    has_finished ? ". --follow waits for the next one" : "");
        return STATUS_FINE;
    }
    g_autofree char *names =
        *watch->names ? g_strjoinv(", ", watch->names) : g_strdup("this folder");
    if (watch->rounds == 1 && !watch->first && !has_finished) {
        print_error("%s: there is no trace yet, so nothing was judged", names);
        return STATUS_TROUBLE;
    }
    if (!watch->is_waiting)
        print_error("%s: waiting for the trace of a running process", names);
    watch->is_waiting = true;
    return GO_ON;
}

/* Otherwise a mistyped name would pass unseen beside a right one. */
static void name_what_is_missing(char **names)
{
    for (; *names; names++) {
        g_auto(GStrv) paths = watched_find((char *[]){*names, NULL}).paths;
        if (!*paths)
            print_error(
                "%s: there is no trace of a running process yet, so only the others are judged",
                *names);
    }
}

static int read_running(struct watch *watch)
{
    struct watched found = watched_find(watch->names);
    g_auto(GStrv) paths = found.paths;
    if (!*paths)
        return wait_or_end(watch, found.has_finished);
    struct report *now = reporting_read(watch->reporting, paths);
    bool is_steady = true;
    for (char **path = paths; *path; path++)
        is_steady &= live_state_of(*path) == TRACE_LIVE ||
                     (!now && live_state_of(*path) == TRACE_UNREADABLE);
    /* One has ended, or been replaced, during the reading. */
    if (!is_steady) {
        g_clear_pointer(&now, report_free);
        return GO_ON;
    }
    if (!now)
        return STATUS_TROUBLE;
    watch->is_waiting = false;
    if (!watch->first)
        name_what_is_missing(watch->names);
    keep_reading(watch, now);
    const char *why = NULL;
    enum exit_status status = alarm_judge(&watch->alarm, now, watch->rounds == 1, &why);
    /* Metrics that cannot be written are no reason to miss a restart. */
    bool is_shown = show(watch, now);
    if (status == STATUS_FINDING)
        return raise_alarm(watch, now, why);
    if (status == STATUS_TROUBLE)
        print_error("%s", why);
    return status == STATUS_FINE && is_shown ? GO_ON : STATUS_TROUBLE;
}

static int keep_watch(struct watch *watch)
{
    bool is_guard = watch->follows || watch->alarm.thresholds->len > 0;
    for (;;) {
        int status = is_guard ? read_running(watch) : read_plainly(watch);
        if (status != GO_ON)
            return status;
        if (watch->rounds > 0 && --watch->rounds == 0)
            return STATUS_FINE;
        g_usleep((gulong)(watch->seconds * G_USEC_PER_SEC));
    }
}

/* What follows "--" may also be traces. */
static bool is_command(char **after)
{
    g_autofree char *program = after && *after ? g_find_program_in_path(*after) : NULL;
    return program != NULL;
}

/* --until also ends a window of time, and "90" and "5m" could be either. */
static bool take_until(struct watch *watch, const char *text, bool is_command_given)
{
    struct threshold threshold;
    double seconds;
    bool is_threshold = threshold_read(text, &threshold);
    bool is_time = read_time(text, &seconds) && seconds > 0;
    if (is_time && is_threshold) {
        is_time = !is_command_given && !strchr(text, 'M') &&
                  (strchr(text, 'm') || seconds <= SECONDS_IN_A_DAY);
        if (is_time)
            print_error(
                "--until %s is taken as a time, which ends the window for leaks. For a size, "
                "add B, as in 200MB.",
                text);
    }
    if (is_time) {
        g_free(watch->reporting->until);
        watch->reporting->until = g_strdup(text);
    } else if (is_threshold) {
        g_array_append_val(watch->alarm.thresholds, threshold);
    } else {
        print_error(
            "--until takes a threshold such as 200M, 80%%, \"50000 objects\" or \"full within 10 "
            "minutes\", or a time such as 30s, not \"%s\"",
            text);
    }
    return is_time || is_threshold;
}

static bool take_numbers(struct watch *watch, const char *interval, char *capacity)
{
    if (interval && !parse_time("--interval", interval, &watch->seconds))
        return false;
    if (!(watch->seconds >= 0.01 && watch->seconds <= 3600))
        print_error("--interval must be from 0.01 to 3600 seconds");
    else if (capacity &&
             (!typed_size(typed_trim(capacity), &watch->alarm.capacity) || !watch->alarm.capacity))
        print_error("--capacity takes a size such as 256M, not \"%s\"", capacity);
    else
        return true;
    return false;
}

/* What is wrong should be said now, and not when the threshold is reached a month later. */
static int check_guard(const struct watch *watch)
{
    for (char **name = watch->names; *name; name++) {
        unsigned pid = watched_pid(*name);
        if (pid && kill((pid_t)pid, 0) != 0) {
            print_error("pid %u: %s", pid, g_strerror(errno));
            return STATUS_TROUBLE;
        }
    }
    g_autofree char *program = watch->command ? g_find_program_in_path(watch->command[0]) : NULL;
    if (watch->command && !program)
        return cannot_run(watch->command[0],
                          g_file_test(watch->command[0], G_FILE_TEST_EXISTS) ? EACCES : ENOENT);
    return GO_ON;
}

/* `after` is what follows "--", or NULL. Without a threshold, that can only be traces. */
static int start(struct watch *watch, char **names, char **after)
{
    bool has_threshold = watch->alarm.thresholds->len > 0;
    if (after && has_threshold && !*after) {
        print_error("no command follows --");
        return STATUS_TROUBLE;
    }
    if (!has_threshold && is_command(after)) {
        print_error("a command needs a threshold, such as --until \"full within 10 minutes\"");
        return STATUS_TROUBLE;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *names; names++)
        g_strv_builder_add(builder, *names);
    for (; after && *after && !has_threshold; after++)
        g_strv_builder_add(builder, *after);
    watch->names = g_strv_builder_end(builder);
    watch->command = has_threshold ? after : NULL;
    watch->alarm.warm_up_seconds = watch->reporting->window.since;
    int status = has_threshold || watch->follows ? check_guard(watch) : GO_ON;
    return status == GO_ON ? keep_watch(watch) : status;
}

static void watch_clear(struct watch *watch)
{
    forget_readings(watch);
    alarm_clear(&watch->alarm);
    g_strfreev(watch->names);
}

int command_watch(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    ON_SCOPE_EXIT(watch_clear) struct watch watch = {&reporting, alarm_new(), .seconds = 2};
    g_autofree char *interval = NULL;
    g_autofree char *capacity = NULL;
    g_auto(GStrv) untils = NULL;
    const GOptionEntry entries[] = {
        {"until", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &untils,
         "Exit with 1, or run COMMAND, at 200M, 80% or \"full within 10m\". A time ends the window",
         "LIMIT"},
        {"capacity", 0, 0, G_OPTION_ARG_FILENAME, &capacity, "The size at which a device is full",
         "SIZE"},
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &watch.follows,
         "Wait for the next process when one ends", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &watch.is_quiet, "Do not show each reading", NULL},
        {"interval", 'n', 0, G_OPTION_ARG_FILENAME, &interval,
         "Time between readings (default: 2s)", "TIME"},
        {"count", 'c', 0, G_OPTION_ARG_INT, &watch.rounds, "Stop after this many", "N"},
        {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &reporting.prometheus,
         "Keep this file of metrics current instead", "FILE"},
        {0},
    };
    GOptionContext *context = g_option_context_new("[TRACE...|PID] [-- COMMAND]");
    g_option_context_set_summary(context, "Shows what a running process holds and what is growing, "
                                          "until it ends or reaches a threshold.");
    g_option_context_add_main_entries(context, entries, NULL);
    reporting_add_window_options(&reporting, context);
    reporting_add_reading_options(&reporting, context);

    int own = 0;
    while (own < count && strcmp(arguments[own], "--") != 0)
        own++;
    char **after = own < count ? arguments + own + 1 : NULL;
    g_auto(GStrv) joined = thresholds_joined(own, arguments);
    /* The parser takes words out of its list, and does not free them. */
    own = (int)g_strv_length(joined);
    g_autofree char **list = g_memdup2(joined, (gsize)(own + 1) * sizeof *joined);
    char **words = list;
    bool is_sound = parse_options(context, &own, &words);
    for (char **until = untils; is_sound && until && *until; until++)
        is_sound = take_until(&watch, *until, is_command(after));
    if (!is_sound || !reporting_prepare(&reporting) || !take_numbers(&watch, interval, capacity))
        return STATUS_TROUBLE;
    return start(&watch, words + 1, after);
}
