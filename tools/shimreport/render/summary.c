/* The summary for a terminal: findings first, then the tables behind them. */
#include "base/base.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"
#include "shimreport/verdict.h"

enum {
    FINDINGS_SHOWN = 4,
    EVIDENCE_SHOWN = 4,
    FRAMES_SHOWN = 3,
    ROWS_SHOWN = 10,
    PEAK_HOLDERS_SHOWN = 3,
    LOG_LINES_SHOWN = 6,
};

struct view {
    const struct report *report;
    struct pool *pool;
    struct terminal terminal;
    bool in_full;
    bool is_findings_alone;
    bool has_left_out;
};

/* How many of `count` things to show. */
static size_t share(struct view *view, size_t count, size_t usual)
{
    bool is_all = view->in_full || count <= usual + 1; /* "and 1 more" would take a line too */
    view->has_left_out |= !is_all;
    return is_all ? count : usual;
}

static void print(const struct view *view, const char *lead, const char *text)
{
    terminal_paragraph(&view->terminal, STYLE_PLAIN, lead, text);
}

static void print_heading(const struct view *view, const char *heading)
{
    fputc('\n', view->terminal.file);
    terminal_paragraph(&view->terminal, STYLE_BOLD, "", heading);
}

static void print_rest(const struct view *view, const char *lead, size_t count, size_t shown)
{
    if (count > shown)
        terminal_line(
            &view->terminal, STYLE_DIM, lead,
            pool_printf(view->pool, "and %s more", format_number(view->pool, count - shown)));
}

/* `cells` may stop short of the `rows` that there are. */
static void print_table(const struct view *view, const char *heading, const char *layout,
                        const GPtrArray *cells, size_t rows)
{
    if (rows == 0)
        return;
    print_heading(view, heading);
    terminal_table(&view->terminal, layout, cells);
    print_rest(view, "  ", rows, cells->len / strlen(layout) - 1);
}

/* The user's own frames lead. The full view has the libraries' too, dimmed, in their places. */
static void print_stack(const struct view *view, const struct stack *stack, size_t most)
{
    size_t lead = stack->lead;
    size_t shown = 0;
    for (size_t i = view->in_full ? 0 : lead; i < stack->count && (view->in_full || shown < most);
         i++) {
        bool is_users = i == lead || frame_is_users(&stack->frames[i]);
        if (is_users || view->in_full)
            terminal_paragraph(&view->terminal, is_users ? STYLE_PLAIN : STYLE_DIM,
                               shown++ == 0 ? "       at " : "       by ",
                               format_frame(view->pool, &stack->frames[i]));
    }
}

static void print_processes(struct view *view)
{
    struct pool *pool = view->pool;
    const GPtrArray *processes = view->report->processes;
    GPtrArray *cells = pool_list(pool);
    ADD_ROW(cells, "program", "pid", "state", "launches", "failures", "objects", "held");
    for (size_t i = 0; i < share(view, processes->len, ROWS_SHOWN); i++) {
        const struct process *process = processes->pdata[i];
        ADD_ROW(cells, process->program, pool_printf(pool, "%u", (unsigned)process->pid),
                format_ending(pool, process), format_number(pool, process->launches),
                format_number(pool, process->failures), format_number(pool, process->objects),
                format_bytes(pool, process->bytes));
    }
    print_table(view, "Processes", "lrlrrrr", cells, processes->len > 1 ? processes->len : 0);
}

static void print_opening(const struct view *view)
{
    const struct report *report = view->report;
    const struct process *first = report->processes->pdata[0];
    terminal_paragraph(
        &view->terminal, STYLE_BOLD, "",
        report->processes->len > 1
            ? format_count(view->pool, report->processes->len, "process", "processes")
            : pool_printf(view->pool, "%.120s (pid %u, %s)", first->command, (unsigned)first->pid,
                          format_ending(view->pool, first)));
    FOR_EACH (struct device, device, report->devices)
        print(view, "on ",
              pool_printf(view->pool, "%s%s", device->name,
                          device->is_cpu ? ", which is a CPU" : ""));
}

static const char *as_sentence(const struct view *view, const char *text)
{
    return g_str_has_suffix(text, ".") || g_str_has_suffix(text, "?")
               ? text
               : pool_printf(view->pool, "%s.", text);
}

/* The evidence and the consequences each get their share, so that neither hides the other. */
static void print_evidence(struct view *view, const struct finding *finding, bool of_consequences)
{
    GPtrArray *list = pool_list(view->pool);
    FOR_EACH (struct evidence, evidence, finding->evidence) {
        if (evidence->is_consequence == of_consequences)
            g_ptr_array_add(list, evidence);
    }
    size_t shown =
        share(view, list->len, view->is_findings_alone ? 2 * ROWS_SHOWN : EVIDENCE_SHOWN);
    bool has_shown_stack = of_consequences;
    for (size_t i = 0; i < shown; i++) {
        const struct evidence *evidence = list->pdata[i];
        bool is_brief =
            evidence->stack && (evidence->stack->count == 0 || (has_shown_stack && !view->in_full));
        print(view, "   - ",
              is_brief ? pool_printf(view->pool, "%s, at %s", evidence->text,
                                     format_place(view->pool, evidence->stack))
                       : evidence->text);
        if (evidence->stack && !is_brief)
            print_stack(view, evidence->stack, FRAMES_SHOWN);
        has_shown_stack |= evidence->stack != NULL;
    }
    print_rest(view, "   - ", list->len, shown);
}

static void print_finding(struct view *view, const struct finding *finding, size_t number)
{
    static const enum style styles[] = {STYLE_RED, STYLE_YELLOW, STYLE_BOLD};
    fputc('\n', view->terminal.file);
    terminal_paragraph(&view->terminal, styles[finding->severity],
                       pool_printf(view->pool, "%zu. ", number), as_sentence(view, finding->title));
    print_evidence(view, finding, false);
    print_evidence(view, finding, true);
    if (finding->advice)
        print(view, "   ", as_sentence(view, finding->advice));
}

static void print_findings(struct view *view, const char *none)
{
    const GPtrArray *findings = view->report->findings;
    size_t shown = share(view, findings->len, FINDINGS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        print_finding(view, findings->pdata[i], i + 1);
    if (findings->len == 0)
        print_heading(view, none);
    if (findings->len > shown)
        fputc('\n', view->terminal.file);
    for (size_t i = shown; i < MIN(findings->len, shown + ROWS_SHOWN); i++)
        print(view, pool_printf(view->pool, "%zu. ", i + 1),
              as_sentence(view, ((struct finding *)findings->pdata[i])->title));
    print_rest(view, "", findings->len, shown + ROWS_SHOWN);
}

static void print_leaks(struct view *view, const char *heading, const GPtrArray *leaks)
{
    static const char *const growths[] = {"once", "growing", "cache"};
    GPtrArray *cells = pool_list(view->pool);
    ADD_ROW(cells, "held", "growth", "call", "where");
    for (size_t i = 0; i < share(view, leaks->len, ROWS_SHOWN); i++) {
        const struct site *leak = leaks->pdata[i];
        ADD_ROW(cells, format_held(view->pool, leak), growths[leak->growth], leak->call,
                format_place(view->pool, leak->stack));
    }
    print_table(view, heading, "fllw", cells, leaks->len);
}

static void print_log(struct view *view, const struct error *error)
{
    g_auto(GStrv) lines = g_strsplit(error->detail, "\n", 0);
    size_t count = g_strv_length(lines);
    while (count > 0 && !*lines[count - 1])
        count--;
    size_t shown = share(view, count, LOG_LINES_SHOWN);
    if (count > 0)
        print_heading(view, pool_printf(view->pool, "Log of %s at %s", error->call,
                                        format_place(view->pool, error->stack)));
    for (size_t i = 0; i < shown; i++)
        print(view, "  | ", lines[i]);
    print_rest(view, "  ", count, shown);
}

static void print_errors(struct view *view, const char *heading, const GPtrArray *errors)
{
    GPtrArray *cells = pool_list(view->pool);
    size_t shown = share(view, errors->len, ROWS_SHOWN);
    ADD_ROW(cells, "times", "call", "error", "where");
    for (size_t i = 0; i < shown; i++) {
        const struct error *error = errors->pdata[i];
        ADD_ROW(cells, format_number(view->pool, error->count), error->call,
                error->name ? error->name : pool_printf(view->pool, "%d", (int)error->code),
                format_place(view->pool, error->stack));
    }
    print_table(view, heading, "rllw", cells, errors->len);
    for (size_t i = 0; i < shown; i++) {
        if (((const struct error *)errors->pdata[i])->detail)
            print_log(view, errors->pdata[i]);
    }
}

static const char *format_strategy(struct pool *pool, const struct repair *repair)
{
    if (repair_is_unproven(repair))
        return pool_printf(pool, "%s, unproven", repair->strategy);
    return repair->strategy ? repair->strategy : "none";
}

static void print_repairs(struct view *view)
{
    const GPtrArray *repairs = view->report->repairs;
    GPtrArray *cells = pool_list(view->pool);
    ADD_ROW(cells, "times", "kernel", "asked", "used", "repair", "verified");
    for (size_t i = 0; i < share(view, repairs->len, ROWS_SHOWN); i++) {
        const struct repair *repair = repairs->pdata[i];
        ADD_ROW(cells, format_number(view->pool, repair->count), repair->kernel,
                format_sizes(view->pool, repair->requested),
                repair->strategy ? format_sizes(view->pool, repair->used) : "-",
                format_strategy(view->pool, repair),
                repair->verification.state ? repair->verification.state : "-");
    }
    print_table(view, "Repairs", "rlrrll", cells, repairs->len);
    GHashTable *said = pool_table(view->pool);
    FOR_EACH (struct repair, repair, repairs) {
        if (repair->verification.advice &&
            g_hash_table_add(said, (char *)repair->verification.advice))
            print(view, "  ", repair->verification.advice);
    }
}

static void print_influences(struct view *view)
{
    const GPtrArray *influences = view->report->influences;
    size_t shown = share(view, influences->len, ROWS_SHOWN);
    if (shown > 0)
        print_heading(view, "Rules and settings that changed the run");
    for (size_t i = 0; i < shown; i++)
        print(view, "  ", format_influence(view->pool, influences->pdata[i]));
    print_rest(view, "  ", influences->len, shown);
}

static void print_kernels(struct view *view)
{
    const GPtrArray *kernels = view->report->kernels;
    GPtrArray *cells = pool_list(view->pool);
    bool is_timed = false;
    FOR_EACH (struct kernel, kernel, kernels)
        is_timed |= kernel->timed_launches > 0;
    ADD_ROW(cells, "kernel", "launches", "repaired", "refused", is_timed ? "device time" : NULL);
    for (size_t i = 0; i < share(view, kernels->len, ROWS_SHOWN); i++) {
        const struct kernel *kernel = kernels->pdata[i];
        ADD_ROW(cells, kernel->name, format_number(view->pool, kernel->launches),
                format_number(view->pool, kernel->repaired),
                format_number(view->pool, kernel->refused),
                is_timed ? format_duration(view->pool, kernel->device_seconds) : NULL);
    }
    print_table(view, "Kernels", is_timed ? "lrrrr" : "lrrr", cells, kernels->len);
}

static bool builds_are_of_note(const struct report *report)
{
    FOR_EACH (struct program, program, report->programs) {
        if (program->cached_builds > 0 || program->why_not_cached || program->fold_seconds >= 1)
            return true;
    }
    return report->cacheable_seconds > 0;
}

static void print_programs(struct view *view)
{
    struct pool *pool = view->pool;
    const GPtrArray *programs = view->report->programs;
    if (!view->in_full && !builds_are_of_note(view->report))
        return;
    GPtrArray *cells = pool_list(pool);
    size_t shown = share(view, programs->len, ROWS_SHOWN);
    ADD_ROW(cells, "first kernel", "builds", "cached", "building", "folding", "repairing", "where");
    for (size_t i = 0; i < shown; i++) {
        const struct program *program = programs->pdata[i];
        ADD_ROW(cells, program->kernel ? program->kernel : "-",
                format_number(pool, program->builds), format_number(pool, program->cached_builds),
                format_duration(pool, program->build_seconds),
                format_duration(pool, program->fold_seconds),
                format_duration(pool, program->repair_seconds), format_place(pool, program->stack));
    }
    print_table(view, "Programs", "lrrrrrl", cells, programs->len);
    for (size_t i = 0; i < shown; i++) {
        const struct program *program = programs->pdata[i];
        if (program->why_not_cached)
            print(view, "  ",
                  pool_printf(pool, "%s is not cached: %s.",
                              program->kernel ? program->kernel : "A program",
                              program->why_not_cached));
    }
    const char *advice = format_cache_advice(view->report);
    if (advice)
        print(view, "  ", advice);
}

static bool may_have_lost_a_launch(const struct report *report)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->diagnosis && error->diagnosis->lateness == LATE)
            return true;
    }
    return report->oversizes->len > 0;
}

static void print_usage(const struct view *view)
{
    struct pool *pool = view->pool;
    const struct counter *counters = view->report->counters;
    uint64_t launches = 0;
    uint64_t refused = 0;
    bool is_cpu = view->report->devices->len > 0;
    FOR_EACH (struct kernel, kernel, view->report->kernels) {
        launches += kernel->launches;
        refused += kernel->refused;
    }
    FOR_EACH (struct device, device, view->report->devices)
        is_cpu &= device->is_cpu;
    const char *ran = format_count(pool, launches, "launch", "launches");
    const char *answer = pool_printf(pool, "Yes: %s ran", ran);
    if (refused > 0)
        answer = pool_printf(pool, "%s: %s ran, and the driver refused %s",
                             launches > 0 ? "Partly" : "No", ran, format_number(pool, refused));
    else if (launches == 0 && (view->report->partial_trace || view->report->unfollowed->len > 0))
        answer = "Not known: no launch was seen, but the run was not seen whole";
    else if (launches == 0)
        answer = "No: no kernel was launched";
    else if (may_have_lost_a_launch(view->report))
        answer = pool_printf(
            pool, "Not for certain: the driver accepted %s, but may have lost some work", ran);
    if (is_cpu && launches > 0)
        answer = pool_printf(pool, "No: %s ran, but on a CPU", ran);
    print_heading(view, pool_printf(pool, "Is the GPU used? %s.", answer));
    print(view, "  ",
          pool_printf(pool, "Sent %s, fetched %s; %s building, %s waiting.",
                      format_bytes(pool, counters[COUNTER_TO_DEVICE].amount),
                      format_bytes(pool, counters[COUNTER_TO_HOST].amount),
                      format_duration(pool, (double)counters[COUNTER_BUILDING].amount / 1e9),
                      format_duration(pool, (double)counters[COUNTER_WAITING].amount / 1e9)));
}

static void print_kernel_memory(const struct view *view)
{
    FOR_EACH (const struct process, process, view->report->processes) {
        const char *text = format_kernel_memory(view->pool, process);
        if (text)
            print(view, "  ", text);
    }
}

static void print_peak(struct view *view)
{
    const struct report *report = view->report;
    const struct process *first = report->processes->pdata[0];
    uint64_t peak = 0;
    FOR_EACH (struct process, process, report->processes)
        peak += process->peak_bytes;
    if (peak == 0)
        return;
    print_heading(
        view, report->processes->len > 1
                  ? pool_printf(view->pool, "Peaks: %s in all", format_bytes(view->pool, peak))
                  : pool_printf(view->pool, "Peak: %s, after %s", format_bytes(view->pool, peak),
                                format_duration(view->pool, first->peak_seconds)));
    size_t shown = share(view, report->peak_holders->len, PEAK_HOLDERS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const struct site *site = report->peak_holders->pdata[i];
        print(view, "  ",
              pool_printf(view->pool, "%s from %s at %s",
                          format_bytes(view->pool, site->bytes_at_peak), site->call,
                          format_place(view->pool, site->stack)));
    }
    print_rest(view, "  ", report->peak_holders->len, shown);
}

static void print_closing(struct view *view)
{
    const struct report *report = view->report;
    size_t suppressed = report->suppressed_leaks->len + report->suppressed_errors->len;
    if (view->in_full) {
        print_leaks(view, "Suppressed leaks", report->suppressed_leaks);
        print_errors(view, "Suppressed failures", report->suppressed_errors);
    }
    bool has_more = !view->in_full && (view->has_left_out || suppressed > 0);
    if (report->warnings->len > 0 || has_more)
        fputc('\n', view->terminal.file);
    FOR_EACH (const char, warning, report->warnings)
        terminal_paragraph(&view->terminal, STYLE_YELLOW, "Warning: ", warning);
    if (has_more)
        terminal_paragraph(&view->terminal, STYLE_DIM, "",
                           suppressed
                               ? pool_printf(view->pool, "%s suppressed. --all shows everything.",
                                             format_count(view->pool, suppressed, "known entry is",
                                                          "known entries are"))
                               : "--all shows everything.");
}

void render_summary(const struct report *report, FILE *file, bool in_full)
{
    struct view view = {report, report->pool, terminal_for(file), .in_full = in_full};
    print_opening(&view);
    print_findings(&view, as_sentence(&view, report_verdict(report)));
    print_leaks(&view, "Leaks", report->leaks);
    print_errors(&view, "Failures", report->errors);
    print_repairs(&view);
    print_influences(&view);
    print_kernels(&view);
    print_programs(&view);
    print_usage(&view);
    print_kernel_memory(&view);
    print_peak(&view);
    print_processes(&view);
    print_closing(&view);
}

void render_findings(const struct report *report, FILE *file, const char *none)
{
    struct view view = {report, report->pool, terminal_for(file), .is_findings_alone = true};
    print_findings(&view, none);
    FOR_EACH (const char, warning, report->warnings)
        terminal_paragraph(&view.terminal, STYLE_YELLOW, "Warning: ", warning);
}
