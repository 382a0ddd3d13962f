/*
 * GPUSHIM_CAPTURE: saves launches with their data. A captured launch goes through these steps, all
 * within the program's call:
 *
 *   1. Wait for what the launch would wait for, and read its memory.
 *   2. Commit the file, which can now be replayed even if the process dies.
 *   3. The driver gets the launch, or its repair.
 *   4. Wait for the launch, read its memory again, and commit that with the outcome.
 *
 * A kernel that is wanted by name starts at once, and a repair just before it is launched. Nobody
 * knows beforehand which launch will fail or crash, so if failures are wanted every launch is
 * saved, and its file is removed when it has succeeded.
 *
 * Invariants:
 * - The program's memory is only read, and its launch keeps its queue, wait list and event.
 * - No wait is without end (capture_wait.c). If the memory cannot be read, the file says why.
 * - The file is a claim. If the call is abandoned, it is removed and its turns are given back.
 */
#include "opencl/features/capture_contents.h"
#include "opencl/features/capture_launch.h"
#include "opencl/features/capture_quota.h"
#include "opencl/features/capture_request.h"
#include "opencl/features/capture_wait.h"
#include "opencl/features/observer.h"
#include "runtime/claims.h"
#include "runtime/host.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"
#include "stack/room.h"

#include <stdlib.h>

enum progress {
    NOT_BEGUN,
    WITH_MEMORY,
    WITHOUT_MEMORY,
    GIVEN_UP,
};

struct capturing {
    const struct launch *launch;
    struct capture_draft draft;
    struct capture_output output;
    struct claim file;
    unsigned wanted; /* capture_causes */
    unsigned causes; /* those that it has been given a turn for */
    uint64_t kind;
    enum progress progress;
    bool is_due;            /* all that it waited for is over */
    bool repair_has_failed; /* so the program's own launch went to the driver */
    const char *obstacle;   /* the first */
};

static void take_turn(struct capturing *work, enum capture_cause cause)
{
    if ((work->wanted & ~work->causes & cause) &&
        capture_take_turn(hash_mix(work->kind, cause), settings.capture_launches))
        work->causes |= cause;
}

static void return_turns(const struct capturing *work)
{
    for (unsigned cause = 1; cause <= work->causes; cause <<= 1) {
        if (work->causes & cause)
            capture_return_turn(hash_mix(work->kind, cause));
    }
}

/* It frees nothing, since the call goes on if it was a callback that took the claim away. */
static void give_up(void *context)
{
    struct capturing *work = context;
    capture_output_close(&work->output, false);
    return_turns(work);
    work->wanted = work->causes = 0;
    work->progress = GIVEN_UP;
}

static bool open_file(struct capturing *work)
{
    SCOPED_UNINTERRUPTED;
    if (!capture_output_open(&work->output, work->draft.call->base.origin.call->name,
                             work->launch->kernel->name,
                             work->causes | (work->wanted & CAPTURED_FOR_FAILURE)))
        return false;
    work->file = claim_begin(CLAIM_PRIVATE, give_up, work);
    return true;
}

/* Returns whether the file stays. */
static bool close_file(struct capturing *work, bool is_wanted)
{
    SCOPED_UNINTERRUPTED;
    return claim_end(&work->file) && capture_output_close(&work->output, is_wanted);
}

static void add_obstacle(struct capturing *work, const char *reason)
{
    capture_output_add(&work->output, CAPTURE_RECORD_OBSTACLE, &(struct capture_obstacle){reason});
    work->obstacle = work->obstacle ? work->obstacle : reason;
}

/* A later origin replaces an earlier one. */
static void note_causes(struct capturing *work, unsigned causes)
{
    if (work->output.origin.causes == causes)
        return;
    work->output.origin.causes = causes;
    capture_output_add(&work->output, CAPTURE_RECORD_ORIGIN, &work->output.origin);
}

static void describe(void *context)
{
    struct capturing *work = context;
    draft_launch(&work->draft, work->launch);
}

static const char *save_memory_before(struct capturing *work)
{
    const char *problem = capture_await_turn(work->launch);
    work->is_due = !problem;
    if (problem)
        return problem;
    if (!capture_output_reserve(&work->output, 2 * capture_contents_size(&work->draft)))
        return "its memory is more than GPUSHIM_CAPTURE_BYTES leaves room for";
    return capture_save_contents(&work->draft, work->launch, &work->output, false);
}

static void begin(struct capturing *work)
{
    const char *kernel = work->launch->kernel->name;
    const struct capture *model = &work->draft.model;
    work->progress = GIVEN_UP;
    if (!open_file(work))
        return;
    if (!arena_try_with_room(&work->draft.arena, describe, work)) {
        if (trace_is_first(work->draft.arena.problem))
            log_line("a launch of %.200s is not captured: %s.", kernel, work->draft.arena.problem);
        close_file(work, false);
        return;
    }
    capture_output_add_all(&work->output, model);
    work->obstacle = model->obstacles.count > 0 ? model->obstacles.items[0].reason : NULL;
    const char *problem = save_memory_before(work);
    if (problem)
        add_obstacle(work, problem);
    work->progress = problem ? WITHOUT_MEMORY : WITH_MEMORY;
}

static bool has_file(const struct capturing *work)
{
    return work->progress == WITH_MEMORY || work->progress == WITHOUT_MEMORY;
}

/* A file that will most likely be removed is not worth the wear of a board's flash. */
static void commit_before(struct capturing *work)
{
    capture_output_commit(&work->output, work->causes != 0 && work->progress == WITH_MEMORY);
}

static void on_repair(const struct launch *launch, const struct repaired_launch *repair)
{
    struct capturing *work = launch->capturing;
    work->repair_has_failed = !repair;
    if (!repair)
        return;
    take_turn(work, CAPTURED_FOR_REPAIR);
    if (work->progress == NOT_BEGUN && work->causes)
        begin(work);
    if (!has_file(work))
        return;
    note_causes(work, work->output.origin.causes | work->causes);
    capture_add_repair(&work->output, launch, repair);
    commit_before(work);
}

static void before(struct launch *launch)
{
    unsigned wanted =
        capture_is_set() && launch->kernel ? capture_causes_wanted(launch->kernel->name) : 0;
    cl_device_id device = wanted ? device_of_queue(launch->call, launch->queue) : NULL;
    struct capturing *work = device ? malloc(sizeof *work) : NULL;
    if (!work)
        return;
    *work = (struct capturing){launch, .draft = {.call = launch->call, .device = device},
                               .wanted = wanted, .kind = capture_kind_of(launch, device)};
    launch->capturing = work;
    launch->on_repair = on_repair;
    launch_need_event(launch);
    take_turn(work, CAPTURED_FOR_NAME);
    if (work->causes || (wanted & CAPTURED_FOR_FAILURE))
        begin(work);
    if (has_file(work))
        commit_before(work);
}

static struct capture_outcome await_outcome(const struct capturing *work)
{
    const struct launch *launch = work->launch;
    struct capture_outcome outcome = {.status = launch->status};
    if (launch->status != CL_SUCCESS)
        return outcome;
    struct wait_result waited = {.problem = "it had not begun when the call returned"};
    if (work->is_due)
        waited = capture_wait(launch->call, launch->queue, *launch->event, AWAIT_READY_WORK);
    outcome.late_status = waited.error;
    outcome.why_no_after = waited.problem;
    if (!waited.problem && work->progress == WITHOUT_MEMORY)
        outcome.why_no_after = "its memory was not saved before it either";
    return outcome;
}

static void say_what_is_missing(const struct capturing *work, const char *why_no_after)
{
    const char *kernel = work->launch->kernel->name;
    SCOPED_TEXT(topic);
    text_printf(&topic, "%s %s", kernel, work->obstacle ? work->obstacle : why_no_after);
    if (!trace_is_first(text_string(&topic)))
        return;
    if (work->obstacle)
        log_line("the capture of %.200s cannot be replayed: %s.", kernel, work->obstacle);
    else
        log_line("the capture of %.200s lacks its result: %s.", kernel, why_no_after);
}

/* Returns whether the file stays. */
static bool finish(struct capturing *work)
{
    struct capture_outcome outcome = await_outcome(work);
    bool has_failed = outcome.status != CL_SUCCESS || outcome.late_status != CL_SUCCESS;
    if (has_failed)
        take_turn(work, CAPTURED_FOR_FAILURE);
    /* One that lacks its memory is kept once, and leaves its turns to later launches. */
    if (!work->causes ||
        (work->progress == WITHOUT_MEMORY && !capture_take_turn(hash_mix(work->kind, 0), 1)))
        return close_file(work, false);
    if (!has_failed && !outcome.why_no_after)
        outcome.why_no_after =
            capture_save_contents(&work->draft, work->launch, &work->output, true);
    if (!has_failed && work->repair_has_failed)
        add_obstacle(work, "the driver refused its repair, and then took it unrepaired");
    note_causes(work, work->causes);
    capture_output_add(&work->output, CAPTURE_RECORD_OUTCOME, &outcome);
    capture_output_commit(&work->output, true);
    if (!work->output.has_failed && (work->obstacle || (!has_failed && outcome.why_no_after)))
        say_what_is_missing(work, outcome.why_no_after);
    return close_file(work, true);
}

static void after(struct launch *launch)
{
    struct capturing *work = launch->capturing;
    if (!work)
        return;
    bool stays = has_file(work) && finish(work);
    if (!stays || work->progress != WITH_MEMORY)
        return_turns(work);
    arena_free(&work->draft.arena);
    free(work);
}

const struct launch_observer capture_observer = {before, after};
