#include "opencl/features/capture_builds.h"

#include "base/hash.h"
#include "opencl/driver/devices.h"
#include "opencl/driver/programs.h"
#include "opencl/features/capture_output.h"
#include "opencl/features/capture_program.h"
#include "opencl/features/capture_quota.h"
#include "opencl/features/capture_request.h"
#include "runtime/host.h"
#include "stack/room.h"

#include <stdatomic.h>

struct failed_build {
    struct capture_draft draft;
    cl_program handle; /* NULL if a link gave none */
    struct program *program;
    struct build *build;
    const struct recipe *recipe; /* of a link */
    cl_int status;
};

struct build_watch {
    struct cl_call call; /* a copy, to reach the driver from the callback */
    struct program *program;
    cl_int failure; /* the code that goes with a failure that the callback finds */
    program_callback callback;
    void *data;
    _Atomic bool is_judged; /* by the call or the callback, whichever came first */
    _Atomic int references; /* the call and the callback */
};

static void describe(void *context)
{
    struct failed_build *failed = context;
    struct capture_draft *draft = &failed->draft;
    draft_device(draft);
    if (failed->recipe)
        draft_recipe(draft, failed->recipe);
    else
        draft_program(draft, failed->program, failed->build);
    struct text log = {0};
    if (failed->handle)
        program_add_log(draft->call, failed->handle, draft->device, &log);
    const char *kept = arena_adopt(&draft->arena, &log);
    draft->model.outcome = arena_alloc(&draft->arena, sizeof *draft->model.outcome);
    *draft->model.outcome = (struct capture_outcome){failed->status, .log = kept};
}

/* Returns whether the file stays. */
static bool write_file(const struct capture_draft *draft)
{
    SCOPED_UNINTERRUPTED;
    struct capture_output output;
    if (!capture_output_open(&output, draft->call->base.origin.call->name, "build",
                             CAPTURED_FOR_FAILURE))
        return false;
    capture_output_add_all(&output, &draft->model);
    capture_output_commit(&output, true);
    return capture_output_close(&output, true);
}

static void save(struct failed_build *failed)
{
    SCOPED_NO_CANCEL; /* it may be in the driver's callback, and so outside any call */
    struct capture_draft *draft = &failed->draft;
    uint64_t kind =
        failed->recipe ? failed->recipe->hash : capture_hash_build(failed->program, failed->build);
    kind = hash_mix(hash_mix(kind, (uintptr_t)draft->device), (uint64_t)failed->status);
    if (!draft->device || !capture_take_turn(kind, 1))
        return;
    if (!arena_try_with_room(&draft->arena, describe, failed) || !write_file(draft))
        capture_return_turn(kind);
    arena_free(&draft->arena);
}

/* The first device whose build has failed. If the call has failed, any will do. */
static cl_device_id failing_device(struct cl_call *call, cl_context context, cl_program handle,
                                   bool has_call_failed)
{
    size_t count = 0;
    cl_device_id *devices = context_devices(call, context, &count);
    cl_device_id found = count > 0 && has_call_failed ? devices[0] : NULL;
    for (size_t i = count; handle && i-- > 0;) {
        if (ASK_NUMBER(call, clGetProgramBuildInfo, cl_build_status, handle, devices[i],
                       CL_PROGRAM_BUILD_STATUS) == CL_BUILD_ERROR)
            found = devices[i];
    }
    free(devices);
    return found;
}

static cl_context context_of(struct cl_call *call, cl_program handle)
{
    return ASK_NUMBER(call, clGetProgramInfo, cl_context, handle, CL_PROGRAM_CONTEXT);
}

static void judge(struct build_watch *watch, cl_program handle, cl_int status)
{
    if (atomic_exchange(&watch->is_judged, true))
        return;
    struct cl_call *call = &watch->call;
    cl_device_id device =
        failing_device(call, context_of(call, handle), handle, status != CL_SUCCESS);
    struct build_set *builds = program_ref_builds(watch->program);
    save(&(struct failed_build){.draft = {.call = call, .device = device},
                                .handle = handle,
                                .program = watch->program,
                                .build = build_set_find(builds, device),
                                .status = status != CL_SUCCESS ? status : watch->failure});
    build_set_unref(builds);
}

static void watch_unref(struct build_watch *watch, int count)
{
    if (atomic_fetch_sub(&watch->references, count) > count)
        return;
    program_unref(watch->program);
    free(watch);
}

static void judge_in_callback(struct build_watch *watch, cl_program handle)
{
    KEEP_ERRNO;
    judge(watch, handle, CL_SUCCESS);
    watch_unref(watch, 1);
}

static void on_built(cl_program handle, void *context)
{
    struct build_watch *watch = context;
    program_callback callback = watch->callback;
    void *data = watch->data;
    judge_in_callback(watch, handle);
    callback(handle, data);
}

static bool wants_failures(void)
{
    return capture_causes_wanted(NULL) & CAPTURED_FOR_FAILURE;
}

struct build_watch *capture_watch_build(struct compile_job *job)
{
    struct program *program = wants_failures() ? program_ref(job->handle) : NULL;
    struct build_watch *watch = program ? malloc(sizeof *watch) : NULL;
    if (!watch) {
        program_unref(program);
        return NULL;
    }
    *watch = (struct build_watch){
        .call = *job->call,
        .program = program,
        .failure = job->is_compile_only ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE,
        .callback = job->callback,
        .data = job->data,
        .references = 2,
    };
    if (job->callback) {
        job->callback = on_built;
        job->data = watch;
    }
    return watch;
}

void capture_end_build(struct build_watch *watch, cl_program handle, cl_int status)
{
    if (!watch)
        return;
    bool has_callback = watch->callback && (watch->is_judged || compile_has_begun(status));
    if (status != CL_SUCCESS && !compile_left_program_alone(status))
        judge(watch, handle, status);
    watch_unref(watch, has_callback ? 1 : 2);
}

static void judge_link(struct cl_call *call, cl_context context, cl_program linked,
                       const struct recipe *recipe, cl_int status)
{
    if (!recipe || !wants_failures() || compile_left_program_alone(status))
        return;
    cl_device_id device = failing_device(call, context, linked, status != CL_SUCCESS);
    save(&(struct failed_build){.draft = {.call = call, .device = device},
                                .handle = linked,
                                .recipe = recipe,
                                .status = status != CL_SUCCESS ? status : CL_LINK_PROGRAM_FAILURE});
}

void capture_linked(struct cl_call *call, cl_program linked, cl_int status)
{
    KEEP_ERRNO;
    const struct program *program = capture_is_set() && linked ? program_find(linked) : NULL;
    if (program)
        judge_link(call, context_of(call, linked), linked, program->recipe, status);
}

void capture_not_linked(struct cl_call *call, cl_context context, const struct recipe *recipe,
                        cl_int status)
{
    if (status != CL_INVALID_CONTEXT)
        judge_link(call, context, NULL, recipe, status);
}
