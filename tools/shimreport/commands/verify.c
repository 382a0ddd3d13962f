/* shimreport verify: whether captured repairs kept their results, and the board computed them. */
#include "shimreport/commands/captures.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"
#include "shimreport/replay/verdicts.h"

#include <inttypes.h>

/* How many captures are checked together, and how much memory they may have. */
enum {
    BATCH_COUNT = 16,
    BATCH_BYTES = 64 * 1024 * 1024,
};

struct verifying {
    const struct selection *selection;
    struct check_options options;
    gboolean as_json;
    gboolean is_strict;
    struct terminal terminal;

    json_t *entries;
    GString *rules;
    GPtrArray *uncaptured; /* repairs */
    size_t repairs[VERDICT_COUNT];
    size_t outputs[VERDICT_COUNT];
    bool has_warned;
};

static void add_condition(GString *rule, const char *key, const char *value)
{
    SCOPED_TEXT(item);
    g_autofree char *safe = terminal_defuse(value);
    item_write(&item, safe);
    g_string_append_printf(rule, "%s = %s\n", key, text_string(&item));
}

/* A repair that changes the result is forbidden everywhere; one that a board gets wrong, there. */
static const char *forbidding_rule(struct pool *pool, const struct capture *capture,
                                   const struct check *check)
{
    if (!capture->repair || MAX(check->repair.verdict, check->board.verdict) < VERDICT_UNCLEAR)
        return NULL;
    g_autofree char *name =
        g_strdup_printf("no %s of %s", capture->repair->strategy, capture->launch->kernel);
    g_autoptr(GString) rule = g_string_new(NULL);
    g_string_printf(rule, "[%s]\n",
                    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_ ", '_'));
    if (check->repair.verdict < VERDICT_UNCLEAR) {
        g_autofree char *device = g_strchomp(g_strdup(text_or_empty(capture->device->name)));
        add_condition(rule, "device", pool_printf(pool, "%s*", device)); /* names may be padded */
    }
    add_condition(rule, "kernel", capture->launch->kernel);
    if (capture->launch->fingerprint)
        g_string_append_printf(rule, "source = %016" PRIx64 "\n", capture->launch->fingerprint);
    add_condition(rule, "forbid", capture->repair->strategy);
    return pool_string(pool, rule->str);
}

static json_t *json_of_answer(const struct judgement *answer)
{
    const struct region *region = answer->mismatch.region;
    const struct difference *found = &answer->mismatch.difference;
    json_t *difference =
        !region ? NULL
                : json_pack("{so? sI sI ss sb ss ss sI sI sI sI}", "argument",
                            region->argument == NO_ARGUMENT ? NULL : json_integer(region->argument),
                            "element", (json_int_t)found->element, "byte",
                            (json_int_t)found->offset, "type", region->type.name, "type_is_known",
                            region->type.certainty < TYPE_ASSUMED, "expected", found->expected,
                            "actual", found->actual, "ulp", (json_int_t)MIN(found->ulp, INT64_MAX),
                            "most_ulp", (json_int_t)MIN(found->most_ulp, INT64_MAX), "count",
                            (json_int_t)found->count, "of", (json_int_t)found->total);
    return json_pack("{ss ss so?}", "verdict", verdict_id(answer->verdict), "text", answer->text,
                     "difference", difference);
}

static json_t *json_of_check(struct pool *pool, const struct saved_capture *saved,
                             const struct check *check, const char *rule)
{
    const struct capture *capture = saved->capture;
    return json_pack("{ss ss ss? ss? ss? so so ss?}", "file", pool_string(pool, saved->path),
                     "kernel", pool_string(pool, saved_subject(capture)), "strategy",
                     pool_string(pool, capture->repair ? capture->repair->strategy : NULL),
                     "captured_on", pool_string(pool, capture->device->name), "checked_on",
                     check->device ? check->device->name : NULL, "repair",
                     json_of_answer(&check->repair), "board", json_of_answer(&check->board), "rule",
                     rule);
}

static void print_answer(const struct verifying *work, struct pool *pool, const char *lead,
                         const struct judgement *answer, const char *const words[VERDICT_COUNT])
{
    const char *word = words[answer->verdict] ? words[answer->verdict] : "not checked";
    const struct difference *found = &answer->mismatch.difference;
    const char *most = found->most_ulp > found->ulp
                           ? pool_printf(pool, " The largest difference is %s ULP.",
                                         format_number(pool, found->most_ulp))
                           : "";
    terminal_paragraph(&work->terminal,
                       answer->verdict == VERDICT_DIFFERENT ? STYLE_RED
                       : verdict_is_good(answer->verdict)   ? STYLE_PLAIN
                                                            : STYLE_YELLOW,
                       lead, pool_printf(pool, "%s. %s%s", word, answer->text, most));
}

static void print_check(const struct verifying *work, struct pool *pool,
                        const struct capture *capture, const struct check *check)
{
    static const char *const of_repair[VERDICT_COUNT] = {[VERDICT_SAME] = "kept the result",
                                                         [VERDICT_VARIES] = "varies",
                                                         [VERDICT_UNCLEAR] = "unclear",
                                                         [VERDICT_DIFFERENT] =
                                                             "CHANGED the result"};
    static const char *const of_board[VERDICT_COUNT] = {[VERDICT_SAME] = "right",
                                                        [VERDICT_ROUNDING] =
                                                            "right, within rounding",
                                                        [VERDICT_VARIES] = "varies",
                                                        [VERDICT_UNCLEAR] = "unclear",
                                                        [VERDICT_DIFFERENT] = "WRONG"};
    terminal_paragraph(&work->terminal, STYLE_BOLD, "", saved_title(pool, capture));
    if (check->device)
        terminal_paragraph(&work->terminal, STYLE_DIM, "  ",
                           pool_printf(pool, "From %s; run on %s",
                                       text_or_empty(capture->device->name), check->device->name));
    if (capture->repair)
        print_answer(work, pool, "  Repair: ", &check->repair, of_repair);
    print_answer(work, pool, "  Board:  ", &check->board, of_board);
    putchar('\n');
}

static void note_check(struct verifying *work, struct pool *pool, const struct saved_capture *saved,
                       const struct check *check)
{
    const char *rule = forbidding_rule(pool, saved->capture, check);
    const char *problem = verdict_save(pool, saved->path, saved->capture, check);
    if (problem && !work->has_warned)
        print_error("the summary will not show these verdicts: %s", problem);
    work->has_warned |= problem != NULL;
    work->repairs[check->repair.verdict]++;
    work->outputs[check->board.verdict]++;
    if (rule && !strstr(work->rules->str, rule))
        g_string_append_printf(work->rules, "%s\n", rule);
    json_array_append_new(work->entries, json_of_check(pool, saved, check, rule));
    if (!work->as_json)
        print_check(work, pool, saved->capture, check);
}

/* Verifies some of the captures from `first` on, and returns how many. */
static size_t verify_batch(struct verifying *work, size_t first)
{
    const GPtrArray *all = work->selection->captures;
    const struct capture *captures[BATCH_COUNT];
    struct check checks[BATCH_COUNT];
    size_t count = 0;
    for (uint64_t bytes = 0; count < MIN(BATCH_COUNT, all->len - first) && bytes < BATCH_BYTES;) {
        const struct saved_capture *saved = all->pdata[first + count];
        captures[count++] = saved->capture;
        for (size_t i = 0; i < saved->capture->memory.count; i++)
            bytes += saved->capture->memory.items[i].before.size;
    }
    struct pool *pool = pool_new();
    check_captures(pool, captures, count, &work->options, checks);
    for (size_t i = 0; i < count; i++)
        note_check(work, pool, all->pdata[first + i], &checks[i]);
    pool_free(pool);
    return count;
}

static GPtrArray *uncaptured_repairs(const struct selection *selection)
{
    GPtrArray *repairs = pool_list(selection->pool);
    const GPtrArray *all =
        selection->report ? selection->report->repairs : pool_list(selection->pool);
    FOR_EACH (struct repair, repair, all) {
        bool is_missing = repair->strategy && selection_wants(selection, repair->kernel);
        FOR_EACH (struct saved_capture, saved, selection->captures)
            is_missing = is_missing && !capture_is_of(saved->capture, repair);
        if (is_missing)
            g_ptr_array_add(repairs, repair);
    }
    return repairs;
}

static size_t open_questions(const size_t counts[VERDICT_COUNT])
{
    return counts[VERDICT_IDLE] + counts[VERDICT_UNCHECKED] + counts[VERDICT_VARIES] +
           counts[VERDICT_UNCLEAR];
}

static size_t good_answers(const size_t counts[VERDICT_COUNT])
{
    return counts[VERDICT_SAME] + counts[VERDICT_ROUNDING];
}

static bool is_whole(const struct verifying *work)
{
    return open_questions(work->repairs) + open_questions(work->outputs) + work->uncaptured->len +
               work->selection->unreadable ==
           0;
}

/* Sets `conclusion` to the last line of the output. */
static enum exit_status conclude(const struct verifying *work, const char **conclusion)
{
    bool has_repairs =
        work->repairs[VERDICT_NONE] < work->selection->captures->len || work->uncaptured->len > 0;
    if (work->repairs[VERDICT_DIFFERENT] + work->outputs[VERDICT_DIFFERENT] > 0) {
        *conclusion = work->repairs[VERDICT_DIFFERENT]
                          ? "Failed: a repair changed the result."
                          : "Failed: the board computed a wrong result. shimreport replay --export "
                            "FOLDER writes a reproducer for its vendor.";
        return STATUS_FINDING;
    }
    if (work->repairs[VERDICT_UNCLEAR] + work->outputs[VERDICT_UNCLEAR] > 0)
        *conclusion = "No verdict: there is a difference whose cause is not clear.";
    else if (work->selection->unreadable > 0)
        *conclusion = "No verdict: a capture cannot be read.";
    else if (good_answers(has_repairs ? work->repairs : work->outputs) == 0)
        *conclusion = has_repairs ? "No verdict: no repair could be checked."
                                  : "No verdict: nothing could be checked.";
    else {
        *conclusion =
            !is_whole(work) ? "Verified in part: nothing that could be checked is wrong."
            : has_repairs
                ? "Verified: each repair kept its result, and the board computed it right."
                : "Verified: the board computed each launch right.";
        return is_whole(work) || !work->is_strict ? STATUS_FINE : STATUS_TROUBLE;
    }
    return STATUS_TROUBLE;
}

static void print_closing(const struct verifying *work, const char *conclusion)
{
    struct pool *pool = work->selection->pool;
    const struct terminal *terminal = &work->terminal;
    FOR_EACH (struct repair, repair, work->uncaptured)
        terminal_paragraph(terminal, STYLE_YELLOW, "Not captured, so not checked: ",
                           pool_printf(pool, "%s in groups of %s (%s)", repair->kernel,
                                       format_sizes(pool, repair->requested), repair->strategy));
    if (work->rules->len > 0) {
        terminal_paragraph(
            terminal, STYLE_BOLD, "",
            "To forbid those repairs, save this on the board as ~/.config/gpushim/verify.rules:");
        printf("\n%s", work->rules->str);
    }
    if (work->repairs[VERDICT_NONE] < work->selection->captures->len)
        printf("Repaired launches: %zu kept the result, %zu changed it, %zu without a verdict.\n",
               good_answers(work->repairs), work->repairs[VERDICT_DIFFERENT],
               open_questions(work->repairs));
    printf("The board's outputs: %zu right, %zu wrong, %zu without a verdict.\n",
           good_answers(work->outputs), work->outputs[VERDICT_DIFFERENT],
           open_questions(work->outputs));
    terminal_paragraph(terminal, STYLE_BOLD, "", conclusion);
}

static void print_json(const struct verifying *work, enum exit_status status,
                       const char *conclusion)
{
    json_t *uncaptured = json_array();
    FOR_EACH (struct repair, repair, work->uncaptured)
        json_array_append_new(uncaptured, json_pack("{ss ss}", "kernel", repair->kernel, "strategy",
                                                    repair->strategy));
    json_print(json_pack("{si si sb ss sO so sI}", "schema", 1, "status", status, "complete",
                         is_whole(work), "conclusion", conclusion, "captures", work->entries,
                         "not_captured", uncaptured, "unreadable",
                         (json_int_t)work->selection->unreadable),
               stdout);
}

static enum exit_status verify_all(struct verifying *work)
{
    json_auto_t *entries = json_array();
    g_autoptr(GString) rules = g_string_new(NULL);
    work->entries = entries;
    work->rules = rules;
    work->terminal = terminal_for(stdout);
    work->uncaptured = uncaptured_repairs(work->selection);
    for (size_t next = 0; next < work->selection->captures->len;)
        next += verify_batch(work, next);
    const char *conclusion = NULL;
    enum exit_status status = conclude(work, &conclusion);
    if (work->as_json)
        print_json(work, status, conclusion);
    else
        print_closing(work, conclusion);
    return status;
}

int command_verify(int count, char **arguments)
{
    SCOPED_SELECTION(selection);
    struct verifying work = {&selection, .options.tolerance = TOLERANCE_BY_SOURCE};
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &work.as_json, "Print JSON", NULL},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &work.is_strict,
         "Exit with 2 unless everything was checked", NULL},
        {"ulp", 0, 0, G_OPTION_ARG_INT, &work.options.tolerance,
         "How far a board's floats may differ (default: 64)", "N"},
        {0},
    };
    GOptionContext *context = g_option_context_new("[TRACE...]");
    g_option_context_set_summary(
        context,
        "Runs the launches that GPUSHIM_CAPTURE saved, and answers two questions. Did each\n"
        "repair keep the result? Did the board compute it right?");
    g_option_context_set_description(
        context,
        "Exit status: 0 the repairs kept their results, 1 a repair or the board gave a wrong\n"
        "one, 2 nothing could be checked or a difference is unclear.");
    g_option_context_add_main_entries(context, entries, NULL);
    selection_add_options(&selection, context);
    if (!parse_options(context, &count, &arguments) || !selection_open(&selection, arguments + 1))
        return STATUS_TROUBLE;
    struct machine machine = selection_machine(&selection);
    if (work.options.tolerance < 0 && work.options.tolerance != TOLERANCE_BY_SOURCE)
        machine.problem = "--ulp cannot be negative";
    if (machine.problem) {
        print_error("%s", machine.problem);
        return STATUS_TROUBLE;
    }
    work.options.machine = &machine;
    return (int)verify_all(&work);
}
