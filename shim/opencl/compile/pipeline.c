/*
 * A job of the program's goes through these stages, and a job of the shim's through 3 and 5 only:
 *
 *   1. Rules edit its options.
 *   2. A record of the build is made, with the headers as they are now.
 *   3. The driver compiles, unless the job is the program's and the build cache has it.
 *   4. The record is put in force, and the headers are read again. If they differ, nobody knows
 *      which the compiler saw, and the record is in doubt.
 *   5. The log of a failure is fetched.
 *   6. The build is counted.
 *
 * A driver may call the program's callback before it returns or long after, and the callback may
 * make kernels, delete the headers or release the program. So stage 4 also runs just before the
 * callback, and each of its two steps takes effect only the first time.
 */
#include "opencl/compile/pipeline.h"

#include "opencl/compile/build_cache.h"
#include "opencl/compile/built_source.h"
#include "opencl/compile/edits.h"
#include "opencl/driver/programs.h"
#include "opencl/state/substitutes.h"
#include "record/build_times.h"
#include "record/counters.h"
#include "record/retries.h"
#include "runtime/host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A build that will end with a callback. It holds a reference to the program and to the build. */
struct completion {
    struct program *program;
    struct build *build;
    program_callback callback;
    void *data;
    _Atomic bool has_fired;
    _Atomic int references; /* the call and the callback */
};

bool compile_has_begun(cl_int status)
{
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
}

bool compile_left_program_alone(cl_int status)
{
    return status == CL_INVALID_OPERATION || status == CL_INVALID_VALUE ||
           status == CL_INVALID_DEVICE || status == CL_INVALID_PROGRAM;
}

static uint64_t hash_code(const struct program *program)
{
    if (program->source)
        return hash_string(0, program->source);
    return program->binaries.count > 0 ? program->binaries.items[0].hash : 0;
}

static struct build *record_build(const struct compile_job *job, const struct program *program)
{
    const char *options = job->options ? job->options : "";
    struct build *build =
        job->is_compile_only ? build_new(NULL, NULL, job->device_count, job->devices)
                             : build_new(program->source, options, job->device_count, job->devices);
    if (!build)
        return NULL;
    if (program->is_from_pyopencl_cache || (build->source && source_may_include(build->source)))
        build->folder = getcwd(NULL, 0);
    build_read_headers(build);
    build->times = build_times_of(&job->call->base.origin, hash_code(program), options);
    return build;
}

static void completion_unref(struct completion *completion, int count)
{
    if (!completion || atomic_fetch_sub(&completion->references, count) > count)
        return;
    build_unref(completion->build);
    program_unref(completion->program);
    free(completion);
}

static void complete(struct completion *completion)
{
    KEEP_ERRNO;
    SCOPED_NO_CANCEL;
    completion->has_fired = true;
    program_add_build(completion->program, completion->build);
    if (completion->build)
        build_settle(completion->build);
    completion_unref(completion, 1);
}

static void on_built(cl_program handle, void *context)
{
    struct completion *completion = context;
    program_callback callback = completion->callback;
    void *data = completion->data;
    complete(completion);
    callback(handle, data);
}

/* Puts our callback before the job's. NULL if it has none, or when out of memory. */
static struct completion *await_callback(struct compile_job *job, struct program *program,
                                         struct build *build)
{
    struct completion *completion = job->callback ? malloc(sizeof *completion) : NULL;
    if (completion) {
        *completion = (struct completion){program_ref(job->handle), build ? build_ref(build) : NULL,
                                          job->callback, job->data, .references = 2};
        job->callback = on_built;
        job->data = completion;
    } else if (job->callback) {
        program_add_build(program, NULL);
    }
    return completion;
}

/* With no memory for a record, `build` is NULL, and the program is left with none. */
static cl_int submit_and_record(struct compile_job *job, struct program *program,
                                struct build *build)
{
    struct completion *completion = await_callback(job, program, build);
    cl_int status = build_cache_submit(job, program, build);
    bool has_fired = completion && completion->has_fired;
    if (build && status != CL_SUCCESS)
        build->doubt = BUILD_FAILED;
    if (!compile_left_program_alone(status))
        program_add_build(program, build);
    if (build && !job->callback && status == CL_SUCCESS)
        build_settle(build);
    completion_unref(completion, has_fired || compile_has_begun(status) ? 1 : 2);
    return status;
}

cl_int pipeline_run(struct compile_job job, char **log)
{
    struct program *program = job.is_programs ? program_ref(job.handle) : NULL;
    if (program && !substitute_drop(job.call, program)) {
        program_unref(program);
        return CL_INVALID_OPERATION;
    }
    SCOPED_TEXT(edited);
    bool is_edited = program && edits_apply_to_options(job.call, program, job.device_count,
                                                       job.devices, job.options, &edited);
    if (is_edited)
        job.options = text_string(&edited);
    struct build *build = program ? record_build(&job, program) : NULL;
    if (build)
        build->options_were_edited = is_edited;

    uint64_t start_ns = clock_ns();
    cl_int status = program ? submit_and_record(&job, program, build) : job.submit(&job);
    uint64_t duration_ns = clock_ns() - start_ns;
    if (job.is_programs)
        counter_add(COUNTER_BUILDING, duration_ns);
    if (build)
        build_times_add_build(build->times, duration_ns);

    if (job.is_programs)
        retries_note_source(program ? program->source : NULL);
    bool has_failed = status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
    if (has_failed)
        *log = program_ask_log(job.call, job.handle);
    bool is_cached = build && build->kept_answers.length > 0;
    if (program && !is_cached && (status == CL_SUCCESS || has_failed))
        counter_add_build(&job.call->base.origin,
                          program->source ? hash_string(0, program->source) : 0,
                          job.options ? job.options : "", has_failed);
    build_unref(build);
    program_unref(program);
    return status;
}
