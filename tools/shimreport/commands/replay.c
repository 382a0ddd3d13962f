/* shimreport replay: runs captures here, or writes one out for a vendor. */
#include "shimreport/commands/captures.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/replay/export.h"
#include "shimreport/replay/oclgrind.h"
#include "shimreport/replay/verdicts.h"

enum {
    USUAL_LAUNCHES = 5,
    MOST_LAUNCHES = 1000000,
    LOG_LINES_SHOWN = 20,
};

struct replaying {
    struct machine machine;
    int launches;
    gboolean skips_oclgrind;
    struct terminal terminal;
    bool has_run;
    bool has_failed;
};

static void print(const struct replaying *work, enum style style, const char *lead,
                  const char *text)
{
    terminal_paragraph(&work->terminal, style, lead, text);
}

static void print_log(const struct replaying *work, const char *log)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", LOG_LINES_SHOWN + 1);
    for (size_t i = 0; lines[i] && i < LOG_LINES_SHOWN; i++) {
        if (*lines[i])
            terminal_line(&work->terminal, STYLE_PLAIN, "    | ", lines[i]);
    }
}

static const char *describe_success(struct pool *pool, const struct job *job, const struct run *run)
{
    const struct capture *capture = job->capture;
    if (!capture->launch)
        return "it builds.";
    const GPtrArray *regions = regions_of(pool, capture, (struct element_types){0});
    const char *output = "";
    if (run->other_output && !regions_equal(regions, run->output, run->other_output))
        output = " Its output differs from itself between runs.";
    else if (saved_has_output(capture))
        output = regions_equal(regions, run->output, contents_after(pool, capture))
                     ? " Its output equals the captured one."
                     : " Its output differs from the captured one; shimreport verify says how.";
    const char *first = format_duration(pool, run->first_seconds);
    return job->launches == 1
               ? pool_printf(pool, "%s for one launch.%s", first, output)
               : pool_printf(pool, "%s per launch (the first took %s).%s",
                             format_duration(pool, run->usual_seconds), first, output);
}

static enum run_end replay_version(const struct replaying *work, struct pool *pool,
                                   const struct job *job, const char *lead)
{
    struct run run = job_run(pool, job);
    print(work, run.failure ? STYLE_RED : STYLE_PLAIN, lead,
          run.failure ? pool_printf(pool, "%s.", run.failure) : describe_success(pool, job, &run));
    print_log(work, run.log);
    return run.end;
}

static void inspect(struct replaying *work, struct pool *pool, const struct job *job)
{
    struct inspection inspection = oclgrind_inspect(pool, *job);
    FOR_EACH (struct defect, defect, inspection.defects) {
        const char *line =
            defect->file ? program_line(pool, job->capture, defect->file, defect->line).text : NULL;
        print(work, STYLE_RED, "  Oclgrind: ",
              pool_printf(pool, "%s (%s%s%s)", defect_text(pool, job->capture, defect),
                          format_count(pool, defect->count, "time", "times"),
                          defect->item ? ", first by work-item " : "",
                          text_or_empty(defect->item)));
        if (line)
            terminal_line(&work->terminal, STYLE_PLAIN, "    | ", line);
    }
    if (!inspection.is_installed)
        print(work, STYLE_DIM, "  ", "Install Oclgrind to have its accesses to memory checked.");
    else if (inspection.shortfall)
        print(work, STYLE_YELLOW, "  Oclgrind: ",
              pool_printf(pool, "it did not check all of it: %s.", inspection.shortfall));
    else if (inspection.defects->len == 0)
        print(work, STYLE_PLAIN,
              "  Oclgrind: ", "no out-of-bounds access, race or uninitialised read.");
    work->has_failed |= inspection.defects->len > 0;
}

static void replay_one(struct replaying *work, struct pool *pool, const struct capture *capture)
{
    const char *board = text_or_empty(capture->device->name);
    const char *failure = saved_failure(pool, capture);
    const char *obstacle = check_obstacle(pool, capture, &work->machine);
    print(work, STYLE_BOLD, "", saved_title(pool, capture));
    print(work, STYLE_PLAIN, "  ",
          pool_printf(pool, "Captured on %s%s%s.", board, failure ? ", where " : "",
                      text_or_empty(failure)));
    if (obstacle) {
        print(work, STYLE_YELLOW, "  ", pool_printf(pool, "It cannot be run: %s.", obstacle));
        return;
    }
    const struct local_device *device = machine_device_named(&work->machine, board);
    struct job job = {capture, version_parts(pool, capture, VERSION_ORIGINAL),
                      device ? device : machine_roomiest_device(&work->machine),
                      work->machine.timeout_seconds, .launches = (unsigned)work->launches};
    print(work, STYLE_PLAIN, "  ", pool_printf(pool, "Replayed on %s.", job.device->name));
    enum run_end end = replay_version(work, pool, &job, "  As asked: ");
    if (capture->repair) {
        struct job repaired = job;
        repaired.parts = version_parts(pool, capture, VERSION_REPAIRED);
        work->has_failed |= end == RUN_DIED;
        end = replay_version(work, pool, &repaired, "  Repaired: ");
    }
    work->has_run |= end != RUN_NOT_SET_UP;
    work->has_failed |= end != RUN_DONE && end != RUN_NOT_SET_UP;
    if (capture->launch && !work->skips_oclgrind && version_has_text(&job.parts))
        inspect(work, pool, &job);
}

static enum exit_status replay_all(struct replaying *work, const struct selection *selection)
{
    work->terminal = terminal_for(stdout);
    FOR_EACH (struct saved_capture, saved, selection->captures) {
        struct pool *pool = pool_new();
        if (saved != selection->captures->pdata[0])
            putchar('\n');
        replay_one(work, pool, saved->capture);
        pool_free(pool);
    }
    if (work->has_failed)
        return STATUS_FINDING;
    return work->has_run && selection->unreadable == 0 ? STATUS_FINE : STATUS_TROUBLE;
}

/* A vendor is sent the worst fault. */
static int urgency(struct pool *pool, const struct saved_capture *saved)
{
    if (saved->capture->obstacles.count > 0)
        return 0;
    if (verdict_on_board(saved->path) == VERDICT_DIFFERENT)
        return 4;
    if (saved_failure(pool, saved->capture))
        return 3;
    return saved->capture->repair ? 2 : 1;
}

static enum exit_status export_one(struct replaying *work, const struct selection *selection,
                                   const char *folder)
{
    struct pool *pool = selection->pool;
    const struct saved_capture *chosen = selection->captures->pdata[0];
    FOR_EACH (struct saved_capture, saved, selection->captures)
        chosen = urgency(pool, saved) > urgency(pool, chosen) ? saved : chosen;
    struct reproducer made = export_capture(pool, chosen->capture, &work->machine, folder);
    if (made.problem) {
        print_error("%s", made.problem);
        return STATUS_TROUBLE;
    }
    work->terminal = terminal_for(stdout);
    print(work, STYLE_BOLD, "", saved_title(pool, chosen->capture));
    print(work, STYLE_PLAIN, "  ", made.fault);
    print(work, STYLE_PLAIN, "  ", made.test);
    print(work, STYLE_PLAIN, "",
          pool_printf(pool,
                      "Wrote %s, where \"make run\" builds and runs it. It holds the program's "
                      "kernel and data, so look before you send it.",
                      folder));
    if (selection->captures->len > 1)
        print(work, STYLE_PLAIN, "",
              pool_printf(pool,
                          "That is one of %u captures. For another, use --kernel, or name its "
                          "file in place of the trace.",
                          selection->captures->len));
    return selection->unreadable == 0 ? STATUS_FINE : STATUS_TROUBLE;
}

int command_replay(int count, char **arguments)
{
    SCOPED_SELECTION(selection);
    g_autofree char *folder = NULL;
    struct replaying work = {.launches = USUAL_LAUNCHES};
    const GOptionEntry entries[] = {
        {"export", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Write a reproducer to a new folder instead", "FOLDER"},
        {"launches", 0, 0, G_OPTION_ARG_INT, &work.launches,
         "How often to launch each (default: 5)", "N"},
        {"no-oclgrind", 0, 0, G_OPTION_ARG_NONE, &work.skips_oclgrind,
         "Do not check the accesses to memory", NULL},
        {0},
    };
    GOptionContext *context = g_option_context_new("[TRACE...]");
    g_option_context_set_summary(
        context,
        "Runs and times the launches and builds that GPUSHIM_CAPTURE saved. With Oclgrind\n"
        "installed, it names out-of-bounds accesses, races and uninitialised reads.");
    g_option_context_set_description(
        context, "Exit status: 0 they ran, 1 one failed or has a defect, 2 none could be run.");
    g_option_context_add_main_entries(context, entries, NULL);
    selection_add_options(&selection, context);
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    if (work.launches < 1 || work.launches > MOST_LAUNCHES) {
        print_error("--launches must be from 1 to %d", MOST_LAUNCHES);
        return STATUS_TROUBLE;
    }
    if (!selection_open(&selection, arguments + 1))
        return STATUS_TROUBLE;
    work.machine = selection_machine(&selection);
    if (work.machine.problem && (!folder || selection.device)) {
        print_error("%s", work.machine.problem);
        return STATUS_TROUBLE;
    }
    return (int)(folder ? export_one(&work, &selection, folder) : replay_all(&work, &selection));
}
