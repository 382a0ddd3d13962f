/*
 * X.capture gets X.capture.verdict, a JSON object that names the repair and has one entry for each
 * device that has checked it. So the report need not read the captures, which are large, and a
 * device that cannot run a capture does not undo what another has shown.
 */
#include "shimreport/replay/verdicts.h"

#include "formats/capture_file.h"
#include "shimreport/shell.h"

#include <inttypes.h>
#include <jansson.h>

#define VERDICT_SUFFIX ".verdict"

struct search {
    struct arena *arena;
    const struct process *process;
    struct strings paths;
};

static void search(void *context)
{
    struct search *work = context;
    const struct process *process = work->process;
    work->paths = capture_find(work->arena, process->path,
                               capture_run_id(process->process_id, process->started_unix_s));
}

GPtrArray *captures_of(struct pool *pool, const struct process *process)
{
    struct search work = {arena_in(pool), .process = process};
    GPtrArray *paths = pool_list(pool);
    arena_try(work.arena, search, &work);
    for (size_t i = 0; i < work.paths.count; i++)
        g_ptr_array_add(paths, (char *)work.paths.items[i]);
    return paths;
}

/* What the report tells repairs apart by. */
static char *repair_key(const char *kernel, const char *strategy, uint64_t fingerprint,
                        const uint64_t asked[3])
{
    g_autofree char *key =
        g_strdup_printf("%s %s %016" PRIx64 " %" PRIu64 "x%" PRIu64 "x%" PRIu64, kernel, strategy,
                        fingerprint, asked[0], asked[1], asked[2]);
    return g_utf8_make_valid(key, -1);
}

static char *key_of_capture(const struct capture *capture)
{
    const struct capture_launch *launch = capture->launch;
    uint64_t asked[3] = {0};
    if (!capture->repair)
        return g_strdup("");
    for (size_t i = 0; i < MIN(launch->dimensions, 3); i++)
        asked[i] = launch->has_local ? launch->local[i] : launch->required[i];
    return repair_key(launch->kernel, capture->repair->strategy, launch->fingerprint, asked);
}

static char *key_of_repair(const struct repair *repair)
{
    return repair_key(repair->kernel, repair->strategy, repair->fingerprint, repair->requested);
}

bool capture_is_of(const struct capture *capture, const struct repair *repair)
{
    g_autofree char *captured = key_of_capture(capture);
    g_autofree char *wanted = repair->strategy ? key_of_repair(repair) : NULL;
    return g_strcmp0(captured, wanted) == 0;
}

static json_t *read_file(const char *capture_path)
{
    g_autofree char *path = g_strconcat(capture_path, VERDICT_SUFFIX, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
}

static enum verdict_kind verdict_in(const json_t *entry, const char *question)
{
    enum verdict_kind verdict = VERDICT_COUNT - 1;
    const char *id = json_string_value(json_object_get(entry, question));
    while (verdict > VERDICT_NONE && g_strcmp0(id, verdict_id(verdict)) != 0)
        verdict--;
    return verdict;
}

/* The worst that a device found. One that could not run it counts only if none could. */
static enum verdict_kind over_devices(json_t *file, const char *question)
{
    enum verdict_kind worst = VERDICT_NONE;
    bool was_tried = false;
    const char *device;
    json_t *entry;
    json_object_foreach(json_object_get(file, "devices"), device, entry)
    {
        enum verdict_kind verdict = verdict_in(entry, question);
        was_tried |= verdict == VERDICT_UNCHECKED;
        worst = verdict == VERDICT_UNCHECKED ? worst : MAX(worst, verdict);
    }
    return worst == VERDICT_NONE && was_tried ? VERDICT_UNCHECKED : worst;
}

const char *verdict_save(struct pool *pool, const char *path, const struct capture *capture,
                         const struct check *check)
{
    json_auto_t *old = read_file(path);
    json_t *known = json_object_get(old, "devices");
    json_t *devices = json_is_object(known) ? json_incref(known) : json_object();
    g_autofree char *key = key_of_capture(capture);
    json_object_set_new(devices, check->device ? check->device->name : "",
                        json_pack("{ss ss}", "repair", verdict_id(check->repair.verdict), "board",
                                  verdict_id(check->board.verdict)));
    json_auto_t *file = json_pack("{si ss so}", "schema", 1, "repair", key, "devices", devices);
    g_autofree char *text = json_dumps(file, JSON_INDENT(2));
    g_autofree char *name = g_strconcat(path, VERDICT_SUFFIX, NULL);
    g_autoptr(GError) error = NULL;
    return g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error)
               ? NULL
               : pool_string(pool, error->message);
}

enum verdict_kind verdict_on_board(const char *path)
{
    json_auto_t *file = read_file(path);
    return over_devices(file, "board");
}

static bool is_named_for(const char *path, const char *kernel)
{
    SCOPED_TEXT(name);
    capture_file_name(&name, 0, 0, kernel);
    return name.data && g_str_has_suffix(path, strrchr(name.data, '-'));
}

static void load_verdict(struct report *report, const struct process *process, const char *path)
{
    json_auto_t *file = read_file(path);
    const char *key = json_string_value(json_object_get(file, "repair"));
    FOR_EACH (struct repair, repair, report->repairs) {
        g_autofree char *wanted = repair->strategy ? key_of_repair(repair) : NULL;
        struct verification *known = &repair->verification;
        if (!wanted || !(key ? strcmp(key, wanted) == 0 : is_named_for(path, repair->kernel)))
            continue;
        known->repair = MAX(known->repair, key ? over_devices(file, "repair") : VERDICT_PENDING);
        known->board = MAX(known->board, over_devices(file, "board"));
        known->trace = process->path;
    }
}

static void describe(struct pool *pool, struct verification *known)
{
    static const char *const states[VERDICT_COUNT] = {[VERDICT_NONE] = "no: not captured",
                                                      [VERDICT_IDLE] = "no: wrote nothing",
                                                      [VERDICT_SAME] = "yes",
                                                      [VERDICT_ROUNDING] = "yes",
                                                      [VERDICT_PENDING] = "not yet",
                                                      [VERDICT_UNCHECKED] = "no: not checked",
                                                      [VERDICT_VARIES] = "no: it varies",
                                                      [VERDICT_UNCLEAR] = "no: unclear",
                                                      [VERDICT_DIFFERENT] = "WRONG"};
    known->state = states[known->repair];
    if (verdict_is_good(known->repair) && known->board >= VERDICT_UNCLEAR)
        known->state = known->board == VERDICT_DIFFERENT ? "board is WRONG" : "board differs";
    if (known->repair == VERDICT_NONE)
        known->advice =
            "To verify a repair, run the program with GPUSHIM_CAPTURE=repairs, and then "
            "run shimreport verify on a machine with PoCL.";
    else if (known->repair == VERDICT_PENDING)
        known->advice = pool_printf(pool, "To verify what is captured, run: shimreport verify %s",
                                    shell_word(pool, known->trace));
    else if (!verdict_is_good(known->repair) || known->board >= VERDICT_UNCLEAR)
        known->advice =
            pool_printf(pool, "For the reason and what to do, run: shimreport verify %s",
                        shell_word(pool, known->trace));
}

void verdicts_load(struct report *report)
{
    if (report->repairs->len == 0)
        return;
    FOR_EACH (struct process, process, report->processes) {
        const GPtrArray *paths = captures_of(report->pool, process);
        FOR_EACH (const char, path, paths)
            load_verdict(report, process, path);
    }
    FOR_EACH (struct repair, repair, report->repairs) {
        if (repair->strategy)
            describe(report->pool, &repair->verification);
    }
}
