/*
 * The original and the repaired kernel run on one device, each from the captured memory. Equal
 * outputs settle the matter. A difference is blamed on the repair or on the board only after these
 * have been ruled out, since each lets two correct runs differ:
 *
 * - The original has no single result. It differs from itself, uses the order of atomic operations,
 *   or has a defect that Oclgrind finds.
 * - This machine compiles other code than the board did, because of a macro or the address width.
 * - Rounding. For a repair, that counts only with fast math, and leaves the matter unclear.
 * - For the board only: the kernel can see something that the capture does not hold.
 *
 * Invariants:
 * - VERDICT_SAME for a repair needs both versions to have run, and to have written something.
 * - Where this machine may compile other code, it also needs the board's output to agree.
 */
#include "shimreport/replay/check.h"

#include "formats/opencl_types.h"
#include "shimreport/format.h"
#include "shimreport/replay/oclgrind.h"
#include "shimreport/replay/traits.h"

enum {
    USUAL_LAUNCHES = 2,
    SUSPICIOUS_LAUNCHES = 8,
    OCLGRIND_SHARE = 3, /* of the timeout: a large launch takes it hours, and defects show early */
    USUAL_TOLERANCE = 64,   /* four functions in a row, each at OpenCL's widest bound of 16 ULP */
    LOOSE_TOLERANCE = 8192, /* OpenCL's bound for the half_ functions */
};

struct checking {
    struct pool *pool;
    const struct capture *capture;
    const struct check_options *options;
    struct job job; /* for the original */
    struct run original;
    struct run repaired;
    const char *doubt; /* why this machine may compile other code than the board, or NULL */

    /* These are found only when something differs, since they take more builds and launches. */
    bool has_traits;
    struct traits traits;
    bool has_sought_excuse;
    const char *excuse; /* why the original has no single result, or NULL */

    struct check check;
};

G_GNUC_PRINTF(3, 4)
static struct judgement answer(const struct checking *work, enum verdict_kind verdict,
                               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (struct judgement){verdict, .text = pool_string(work->pool, text)};
}

static bool is_the_board(const struct checking *work)
{
    const struct capture_device *board = work->capture->device;
    g_autofree char *driver = g_strstrip(g_strdup(text_or_empty(board->driver_version)));
    return work->job.device ==
               machine_device_named(work->options->machine, text_or_empty(board->name)) &&
           strcmp(work->job.device->driver, driver) == 0;
}

static const char *find_doubt(const struct checking *work)
{
    const struct capture *capture = work->capture;
    uint64_t bits = capture->device->address_bits;
    for (size_t i = 0; !is_the_board(work) && i < work->job.parts.unit_count; i++) {
        const struct capture_unit *unit = &work->job.parts.units[i];
        const char *macro =
            unit->text ? source_device_macro(work->pool, unit->text, unit->options) : NULL;
        if (macro)
            return pool_printf(work->pool,
                               "its code depends on %s, which each device's compiler "
                               "defines in its own way",
                               macro);
        if (unit->text && bits != work->job.device->address_bits &&
            source_shows_address_width(unit->text))
            return pool_printf(work->pool,
                               "its data depends on the width of an address, which is "
                               "%u bits on the board and %u here",
                               (unsigned)bits, (unsigned)work->job.device->address_bits);
    }
    for (size_t i = 0; capture->origin->pointer_size < 8 && i < capture->memory.count; i++) {
        if (capture->memory.items[i].kind == CAPTURE_SVM_ALLOCATION)
            return "its SVM memory may hold 32-bit pointers, which mean nothing here";
    }
    return NULL;
}

static bool has_linear_sampler(const struct capture *capture)
{
    for (size_t i = 0; i < capture->arguments.count; i++) {
        if (capture->arguments.items[i].filter_mode == CL_FILTER_LINEAR)
            return true;
    }
    return false;
}

static const struct traits *traits(struct checking *work)
{
    const struct version_parts *parts = &work->job.parts;
    if (work->has_traits)
        return &work->traits;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < parts->unit_count; i++)
        g_string_append(text, text_or_empty(parts->units[i].text));
    work->traits =
        traits_of(work->pool, version_has_text(parts) ? text->str : NULL, parts->units[0].options,
                  work->capture->launch->kernel, job_compiler(&work->job));
    work->traits.has_loose_maths |= has_linear_sampler(work->capture);
    work->has_traits = true;
    work->check.regions = regions_of(work->pool, work->capture, work->traits.types);
    work->check.uses_floats = work->traits.uses_floats;
    work->check.reference.tolerance = work->options->tolerance >= 0
                                          ? (uint64_t)work->options->tolerance
                                      : work->traits.has_loose_maths ? LOOSE_TOLERANCE
                                                                     : USUAL_TOLERANCE;
    return &work->traits;
}

static const char *seek_excuse(struct checking *work)
{
    static const char varies[] = "the kernel differs from itself between runs";
    struct job job = work->job;
    job.launches = SUSPICIOUS_LAUNCHES;
    if (work->original.failure)
        job.parts = version_parts(work->pool, work->capture, VERSION_REPAIRED);
    const struct run *first = work->original.failure ? &work->repaired : &work->original;
    if (first->other_output)
        return varies;
    if (traits(work)->ordering)
        return pool_printf(work->pool,
                           "the kernel can differ from itself between runs, as its "
                           "result depends on the order of its calls to %s",
                           work->traits.ordering);
    struct run again = job_run(work->pool, &job);
    if (again.other_output ||
        (!again.failure && !regions_equal(work->check.regions, first->output, again.output)))
        return varies;
    job.timeout_seconds /= OCLGRIND_SHARE;
    const GPtrArray *defects =
        version_has_text(&job.parts) ? oclgrind_inspect(work->pool, job).defects : NULL;
    return defects && defects->len > 0
               ? pool_printf(work->pool,
                             "the kernel can differ from itself between runs, as "
                             "Oclgrind finds %s",
                             defect_text(work->pool, work->capture, defects->pdata[0]))
               : NULL;
}

static const char *excuse(struct checking *work)
{
    if (!work->has_sought_excuse)
        work->excuse = seek_excuse(work);
    work->has_sought_excuse = true;
    return work->excuse;
}

/* What else the board's result may have depended on, which no capture holds; or NULL. */
static const char *unseen_input(struct checking *work)
{
    const struct capture_launch *launch = work->capture->launch;
    const struct traits *known = traits(work);
    if (known->has_state) /* not every driver tells the shim of these */
        return "it uses a global variable, which an earlier launch may have set";
    if (known->sub_group_call)
        return pool_printf(work->pool, "it calls %s, and each device has its own size of sub-group",
                           known->sub_group_call);
    if (known->group_call && !launch->has_local && launch->required[0] == 0)
        return pool_printf(work->pool,
                           "it calls %s, and the program left the size of its groups to the driver",
                           known->group_call);
    return NULL;
}

static bool are_equal(const struct checking *work, contents first, contents second)
{
    return regions_equal(work->check.regions, first, second);
}

static struct mismatch compare(struct checking *work, contents expected, contents actual,
                               bool is_bitwise)
{
    traits(work);
    struct comparison comparison = work->check.reference;
    comparison.expected = expected;
    comparison.actual = actual;
    comparison.is_bitwise = is_bitwise;
    return regions_compare(work->pool, work->check.regions, &comparison);
}

static const char *failure_of(const struct checking *work, const struct run *run)
{
    const char *error = strstr(run->log, "error");
    return error ? pool_printf(work->pool, "%s, with \"%.*s\"", run->failure,
                               (int)MIN(strcspn(error, "\n"), 200), error)
                 : run->failure;
}

static bool board_gave(const struct checking *work, contents output)
{
    return saved_has_output(work->capture) && are_equal(work, work->check.reference.actual, output);
}

static struct judgement judge_changed_output(struct checking *work, contents output)
{
    const struct capture_repair *repair = work->capture->repair;
    struct mismatch mismatch = compare(work, work->original.output, output, true);
    const char *what =
        mismatch.region ? mismatch_text(work->pool, &mismatch, "in the original", "in the repair")
                        : NULL;
    /* A fold has the board's branches built in. The other repairs took the same as the original. */
    bool is_boards_code =
        !work->doubt || (strcmp(repair->strategy, "fold") != 0 && board_gave(work, output));
    struct judgement found;
    if (!what)
        found =
            answer(work, VERDICT_VARIES, "They differ only in padding, which has no set value.");
    else if (excuse(work))
        found = answer(work, repair->is_forced ? VERDICT_UNCLEAR : VERDICT_VARIES,
                       "It cannot be compared: %s. %s", work->excuse, what);
    else if (!is_boards_code)
        found = answer(work, VERDICT_UNCLEAR, "They differ here, but %s. %s", work->doubt, what);
    else if (work->traits.may_be_reordered &&
             compare(work, work->original.output, output, false).difference.distance ==
                 DISTANCE_ROUNDING)
        found = answer(work, VERDICT_UNCLEAR,
                       "They differ within rounding, and fast math lets the compiler round each "
                       "kernel in its own way. %s",
                       what);
    else
        found = answer(work, VERDICT_DIFFERENT, "%s", what);
    found.mismatch = mismatch;
    return found;
}

static struct judgement judge_repair(struct checking *work)
{
    const struct run *original = &work->original;
    const struct run *repaired = &work->repaired;
    if (!work->capture->repair)
        return answer(work, VERDICT_NONE, "The launch was not repaired.");
    if (original->failure)
        return answer(work, VERDICT_UNCHECKED,
                      "The original does not run here: %s. Try another "
                      "--device.",
                      failure_of(work, original));
    if (repaired->failure)
        return answer(work, repaired->end == RUN_DIED ? VERDICT_UNCLEAR : VERDICT_UNCHECKED,
                      "The original runs here, but the repair does not: %s. Try another --device.",
                      failure_of(work, repaired));
    if (!are_equal(work, original->output, repaired->output))
        return judge_changed_output(work, repaired->output);
    if (original->other_output)
        return answer(work, VERDICT_VARIES, "It cannot be compared: %s.", excuse(work));
    if (repaired->other_output)
        return judge_changed_output(work, repaired->other_output);
    if (are_equal(work, original->output, work->check.reference.before))
        return answer(work, VERDICT_IDLE, "With this data, neither kernel changes any memory.");
    return answer(work, VERDICT_SAME, "Both kernels give the same bits.");
}

/* A compiler may or may not fuse a multiply and an add, and a subtraction can magnify that. */
static contents output_without_fusing(const struct checking *work)
{
    struct job job = work->job;
    job.parts = version_parts(work->pool, work->capture,
                              work->original.failure ? VERSION_REPAIRED : VERSION_ORIGINAL);
    job.launches = 1;
    for (struct capture_unit *unit = job.parts.units; unit->text; unit++)
        unit->text = pool_keep(
            work->pool, g_strconcat("#pragma OPENCL FP_CONTRACT OFF\n", unit->text, NULL), g_free);
    struct run run = job_run(work->pool, &job);
    return run.failure ? NULL : run.output;
}

static struct judgement judge_difference(struct checking *work, const struct mismatch *mismatch)
{
    const char *what = mismatch_text(work->pool, mismatch, "here", "on the board");
    enum distance distance = mismatch->difference.distance;
    if (distance == DISTANCE_ROUNDING)
        return answer(work, VERDICT_ROUNDING, "%s", what);
    if (excuse(work))
        return answer(work, VERDICT_VARIES, "It cannot be compared: %s. %s", work->excuse, what);
    const char *doubt = work->doubt ? work->doubt : unseen_input(work);
    if (doubt)
        return answer(work, VERDICT_UNCLEAR, "It differs, but %s. %s", doubt, what);
    if (distance == DISTANCE_DOUBTFUL)
        return answer(work, VERDICT_UNCLEAR, "It differs by what may be rounding, but %s. %s",
                      mismatch->region->type.certainty == TYPE_GUESSED
                          ? "the memory may hold integers"
                          : "only in results that are small beside the others",
                      what);
    if (!region_can_be_judged(mismatch->region, work->traits.uses_floats))
        return answer(work, VERDICT_UNCLEAR,
                      "It differs, but the memory may hold floats, which a "
                      "device may round in its own way. %s",
                      what);
    if (work->traits.uses_floats && distance == DISTANCE_ONE)
        return answer(work, VERDICT_UNCLEAR,
                      "It differs by 1, which may be the rounding of the "
                      "floats that the kernel computes with. %s",
                      what);
    return answer(work, VERDICT_DIFFERENT, "%s", what);
}

static struct judgement judge_output(struct checking *work, contents expected)
{
    struct comparison *reference = &work->check.reference;
    if (board_gave(work, expected))
        return answer(work, VERDICT_SAME, "Its output equals the one here, bit for bit.");
    struct mismatch mismatch = compare(work, expected, reference->actual, false);
    if (!mismatch.region)
        return answer(work, VERDICT_SAME, "Its output equals the one here, but for padding.");
    if (mismatch.difference.distance > DISTANCE_ROUNDING && work->traits.uses_floats &&
        version_has_text(&work->job.parts)) {
        reference->alternative = output_without_fusing(work);
        mismatch = compare(work, expected, reference->actual, false);
    }
    struct judgement found = judge_difference(work, &mismatch);
    found.mismatch = mismatch;
    return found;
}

static struct judgement judge_board(struct checking *work, const struct run *reference)
{
    const struct capture *capture = work->capture;
    const char *failure = saved_failure(work->pool, capture);
    if (failure || !saved_has_output(capture))
        return answer(work, VERDICT_UNCHECKED, "The capture has no output: %s.",
                      failure                          ? failure
                      : capture->outcome->why_no_after ? capture->outcome->why_no_after
                                                       : "the kernel has no memory");
    if (reference->failure)
        return answer(work, VERDICT_UNCHECKED, "The kernel does not run here: %s.",
                      failure_of(work, reference));
    if (work->check.repair.verdict == VERDICT_DIFFERENT && !board_gave(work, reference->output))
        return answer(work, VERDICT_UNCHECKED,
                      "The repair that it ran is at fault. Its output %s the "
                      "repair's here.",
                      board_gave(work, work->repaired.output) ? "equals" : "also differs from");
    struct judgement found = judge_output(work, reference->output);
    if (found.verdict == VERDICT_SAME &&
        are_equal(work, reference->output, work->check.reference.before))
        return answer(work, VERDICT_IDLE, "With this data, the kernel changes no memory.");
    if (reference == &work->repaired)
        found.text = pool_printf(work->pool, "%s That is the repair's output, not the original's.",
                                 found.text);
    if (is_the_board(work))
        found.text = pool_printf(work->pool,
                                 "%s The device here has the same name and driver, so it "
                                 "may share a fault.",
                                 found.text);
    return found;
}

/* Some drivers take a group that is too large for them, and then do not run it. */
static void distrust_silence(struct checking *work)
{
    contents before = work->check.reference.before;
    if (!work->original.failure && !work->repaired.failure && work->original.is_over_limit &&
        are_equal(work, work->original.output, before) &&
        !are_equal(work, work->repaired.output, before))
        work->original.failure = "its groups are over this device's limit, and it wrote nothing";
}

static void judge(struct checking *work)
{
    struct check *check = &work->check;
    work->doubt = find_doubt(work);
    if (work->capture->repair)
        distrust_silence(work);
    /* A repair that nobody has proved cannot stand in for the original. */
    bool can_stand_in =
        work->capture->repair && !work->capture->repair->is_forced && !work->repaired.failure;
    const struct run *reference =
        work->original.failure && can_stand_in ? &work->repaired : &work->original;
    check->repair = judge_repair(work);
    check->board = judge_board(work, reference);
    if (check->repair.verdict == VERDICT_SAME && work->doubt &&
        !verdict_is_good(check->board.verdict))
        check->repair = answer(work, VERDICT_UNCHECKED,
                               "Both kernels give the same bits here, but "
                               "%s, and the board's output does not confirm them.",
                               work->doubt);
    if (!work->options->needs_reference || reference->failure)
        return;
    traits(work);
    bool is_confirmed = verdict_is_good(check->board.verdict) && !work->traits.ordering;
    if (!reference->other_output &&
        (is_confirmed || (!work->doubt && !unseen_input(work) && !excuse(work))))
        check->reference.expected = reference->output;
}

static bool has_binary(const struct capture *capture)
{
    for (size_t i = 0; i < capture->units.count; i++) {
        if (!capture->units.items[i].text && !capture->units.items[i].il.data)
            return true;
    }
    return false;
}

const char *check_obstacle(struct pool *pool, const struct capture *capture,
                           const struct machine *machine)
{
    const char *board = text_or_empty(capture->device->name);
    if (capture->obstacles.count > 0)
        return capture->obstacles.items[0].reason;
    if (capture->launch && !capture->device->is_little_endian && capture->device->address_bits)
        return "the board is big-endian";
    if (has_binary(capture) && !machine_device_named(machine, board))
        return pool_printf(pool,
                           "the program came as a binary, without its source, and only %s "
                           "can run that",
                           board);
    return machine->problem;
}

/* If it cannot be run, this gives the verdicts and no device. */
static struct checking prepare(struct pool *pool, const struct capture *capture,
                               const struct check_options *options)
{
    const struct machine *machine = options->machine;
    struct checking work = {pool, capture, .options = options};
    const char *obstacle =
        capture->launch ? check_obstacle(pool, capture, machine) : "it is a build, not a launch";
    if (obstacle) {
        work.check.board = answer(&work, VERDICT_UNCHECKED, "It cannot be run: %s.", obstacle);
        work.check.repair = capture->repair ? work.check.board : judge_repair(&work);
        return work;
    }
    work.check.device = has_binary(capture)
                            ? machine_device_named(machine, text_or_empty(capture->device->name))
                            : machine_roomiest_device(machine);
    work.job =
        (struct job){capture, version_parts(pool, capture, VERSION_ORIGINAL), work.check.device,
                     machine->timeout_seconds, .launches = USUAL_LAUNCHES};
    work.check.regions = regions_of(pool, capture, (struct element_types){0});
    work.check.reference.before = contents_before(pool, capture);
    work.check.reference.actual = contents_after(pool, capture);
    return work;
}

static bool has_version(const struct checking *work, enum version version)
{
    return work->check.device && (version == VERSION_ORIGINAL || work->capture->repair);
}

/* The versions never share a child, where one could find the other's result in local memory. */
static void run_version(struct pool *pool, struct checking *all, size_t count, enum version version)
{
    struct job *jobs = pool_keep(pool, g_new(struct job, count), g_free);
    struct run *runs = pool_keep(pool, g_new(struct run, count), g_free);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (!has_version(&all[i], version))
            continue;
        jobs[used] = all[i].job;
        jobs[used++].parts = version_parts(pool, all[i].capture, version);
    }
    jobs_run(pool, jobs, used, runs);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (has_version(&all[i], version))
            *(version == VERSION_ORIGINAL ? &all[i].original : &all[i].repaired) = runs[next++];
    }
}

static void check_together(struct pool *pool, const struct capture *const *captures, size_t count,
                           const struct check_options *options, struct check *checks)
{
    struct checking *all = pool_keep(pool, g_new(struct checking, count), g_free);
    for (size_t i = 0; i < count; i++)
        all[i] = prepare(pool, captures[i], options);
    run_version(pool, all, count, VERSION_ORIGINAL);
    run_version(pool, all, count, VERSION_REPAIRED);
    for (size_t i = 0; i < count; i++) {
        if (all[i].check.device)
            judge(&all[i]);
        checks[i] = all[i].check;
    }
}

struct check check_capture(struct pool *pool, const struct capture *capture,
                           const struct check_options *options)
{
    struct check check;
    check_together(pool, &capture, 1, options, &check);
    return check;
}

/* An earlier kernel may have written outside its memory, so a repair is blamed only for a run of
 * its own. seek_excuse() gives the original one. */
void check_captures(struct pool *pool, const struct capture *const *captures, size_t count,
                    const struct check_options *options, struct check *checks)
{
    check_together(pool, captures, count, options, checks);
    for (size_t i = 1; i < count; i++) {
        if (checks[i].repair.verdict == VERDICT_DIFFERENT)
            checks[i] = check_capture(pool, captures[i], options);
    }
}
