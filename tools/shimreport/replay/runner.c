/*
 * The child sends what it is about to do, so that a crash or a hang can be put down to a step, and
 * so that each step has the whole timeout. Outputs, times and the compiler's log are too large for
 * that, and are in memory that the two processes share.
 *
 * A driver may need longer to start its compiler than to build a kernel, so one child does as many
 * jobs as it can in one context. A job that fails after another is tried again in a new child.
 */
#include "shimreport/replay/runner.h"

#include "plan/parts.h"
#include "shimreport/format.h"
#include "shimreport/replay/stage.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    LOG_SIZE = 1 << 20,
    MAX_PROBE_KERNELS = 4096,
};

struct task {
    struct pool *pool;
    const struct job *job;
    char *log;
    double *seconds;
    uint8_t **outputs[2]; /* the first launch's, and a later one's */
    struct observations *seen;
};

struct observations {
    bool is_over_limit;
    bool has_varied;
};

struct tasks {
    const struct task *items;
    size_t count;
};

struct mapping {
    void *start;
    size_t size;
};

static void unmap(void *context)
{
    struct mapping *mapping = context;
    munmap(mapping->start, mapping->size);
}

static void *shared_memory(struct pool *pool, size_t size)
{
    struct mapping *mapping = POOL_NEW(pool, struct mapping);
    mapping->size = size + 1;
    mapping->start = mmap(NULL, mapping->size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping->start == MAP_FAILED)
        g_error("no memory for %zu bytes", size);
    return ((struct mapping *)pool_keep(pool, mapping, unmap))->start;
}

static void begin(enum run_end on_failure, const char *step)
{
    probe_send("end", "%d", on_failure);
    probe_send("step", "%s", step);
}

static struct stage open_device(struct pool *pool, const struct job *job)
{
    for (const char *const *pair = job->variables; pair && *pair; pair += 2)
        setenv(pair[0], pair[1], true);
    /* Oclgrind computes some optimised code wrongly. */
    setenv("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable", false);
    begin(RUN_NOT_SET_UP, "opening the device");
    opencl_prefer(job->library);
    struct stage stage = {pool, job->capture, .device = opencl_device(job->device->number)};
    cl_int status = stage.device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
    stage_require(status, "clGetDeviceIDs");
    stage.context = CL(clCreateContext)(NULL, 1, &stage.device, NULL, NULL, &status);
    stage_require(status, "clCreateContext");
    return stage;
}

static cl_program make_program(const struct stage *stage, const struct capture_unit *unit)
{
    const char *text = unit->text;
    const unsigned char *binary = unit->binary.data;
    size_t size = unit->binary.size;
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    if (text)
        program = CL(clCreateProgramWithSource)(stage->context, 1, &text, NULL, &status);
    else if (unit->il.data)
        program = CL(clCreateProgramWithIL)(stage->context, unit->il.data, unit->il.size, &status);
    else
        program = CL(clCreateProgramWithBinary)(stage->context, 1, &stage->device, &size, &binary,
                                                NULL, &status);
    stage_require(status, "loading its code");
    return program;
}

static void require_built(const struct task *task, const struct stage *stage, cl_program program,
                          cl_int status, const char *call)
{
    if (status != CL_SUCCESS && program)
        CL(clGetProgramBuildInfo)
    (program, stage->device, CL_PROGRAM_BUILD_LOG, LOG_SIZE, task->log, NULL);
    stage_require(status, call);
}

static cl_program build(const struct task *task, const struct stage *stage)
{
    const struct version_parts *parts = &task->job->parts;
    bool is_compile_only = strcmp(stage->capture->origin->call, "clCompileProgram") == 0;
    cl_program *programs =
        pool_keep(stage->pool, g_new0(cl_program, parts->unit_count + 1), g_free);
    cl_int status = CL_SUCCESS;
    begin(RUN_NOT_BUILT, "building it");
    for (size_t i = 0; i < parts->unit_count; i++) {
        const struct capture_unit *unit = &parts->units[i];
        programs[i] = make_program(stage, unit);
        if (!parts->link_options && !is_compile_only)
            require_built(task, stage, programs[i],
                          CL(clBuildProgram)(programs[i], 0, NULL, unit->options, NULL, NULL),
                          "clBuildProgram");
        else if (unit->text || unit->il.data)
            require_built(task, stage, programs[i],
                          CL(clCompileProgram)(programs[i], 0, NULL, unit->options, 0, NULL, NULL,
                                               NULL, NULL),
                          "clCompileProgram");
    }
    if (!parts->link_options || is_compile_only)
        return programs[0];
    cl_program linked =
        CL(clLinkProgram)(stage->context, 0, NULL, parts->link_options, (cl_uint)parts->unit_count,
                          programs, NULL, NULL, &status);
    require_built(task, stage, linked, status, "clLinkProgram");
    return linked;
}

static const size_t *narrowed(size_t sizes[3], const uint64_t *captured)
{
    for (size_t i = 0; captured && i < 3; i++)
        sizes[i] = (size_t)captured[i];
    return captured ? sizes : NULL;
}

static void run_to_end(const struct stage *stage, const size_t *offset, const size_t *global,
                       const size_t *local)
{
    cl_event event = NULL;
    cl_int ending = CL_COMPLETE;
    stage_require(CL(clEnqueueNDRangeKernel)(stage->queue, stage->kernel,
                                             (cl_uint)stage->capture->launch->dimensions, offset,
                                             global, local, 0, NULL, &event),
                  "clEnqueueNDRangeKernel");
    cl_int status = CL(clFinish)(stage->queue);
    CL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof ending, &ending, NULL);
    stage_require(MIN(ending, CL_SUCCESS), "the launch's event");
    stage_require(status, "clFinish");
}

static void run_in_parts(const struct job *job, const struct stage *stage, const size_t *offset,
                         const size_t *global, const size_t *local)
{
    unsigned dimensions = (unsigned)job->capture->launch->dimensions;
    struct ndrange ndrange = ndrange_of(dimensions, offset, global, local);
    stage_require(ndrange.is_even ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE, "splitting it");
    struct cut cut = cut_of(extent_of(dimensions, offset, global), ndrange.local,
                            (size_t)MIN(job->parts.split, UINT32_MAX));
    for (size_t i = 0; i < cut.count; i++) {
        struct launch_extent part = cut_part(&cut, i);
        run_to_end(stage, part.offset, part.global, local);
    }
}

static double launch_once(const struct job *job, const struct stage *stage)
{
    const struct capture_launch *launch = job->capture->launch;
    size_t sizes[3][3];
    const size_t *offset = narrowed(sizes[0], launch->has_offset ? launch->offset : NULL);
    const size_t *global = narrowed(sizes[1], job->parts.global);
    const size_t *local = narrowed(sizes[2], job->parts.local);
    begin(RUN_FAILED, "launching it");
    uint64_t start = clock_ns();
    if (job->parts.split > 0)
        run_in_parts(job, stage, offset, global, local);
    else
        run_to_end(stage, offset, global, local);
    return (double)(clock_ns() - start) / 1e9;
}

/* True if any of it differs from the first launch's. */
static bool read_output(const struct task *task, const struct stage *stage, uint8_t **output)
{
    bool differs = false;
    for (size_t i = 0; i < stage->capture->memory.count; i++) {
        if (!output[i])
            continue;
        stage_read(stage, i, output[i]);
        differs |=
            memcmp(output[i], task->outputs[0][i], stage->capture->memory.items[i].size) != 0;
    }
    return differs;
}

static bool is_over_limit(const struct job *job, const struct stage *stage)
{
    size_t limit = SIZE_MAX;
    uint64_t size = 1;
    CL(clGetKernelWorkGroupInfo)
    (stage->kernel, stage->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    for (size_t i = 0; job->parts.local && i < job->capture->launch->dimensions; i++)
        size *= job->parts.local[i];
    return size > limit;
}

static void perform(const struct task *task, struct stage stage)
{
    const struct job *job = task->job;
    stage.capture = job->capture;
    cl_program program = build(task, &stage);
    cl_int status = CL_SUCCESS;
    if (!job->capture->launch)
        return;
    stage.kernel = CL(clCreateKernel)(program, job->capture->launch->kernel, &status);
    stage_require(status, "clCreateKernel");
    begin(RUN_NOT_SET_UP, "making its memory");
    stage.queue = CL(clCreateCommandQueue)(stage.context, stage.device, 0, &status);
    stage_require(status, "clCreateCommandQueue");
    stage_set_up(&stage);
    task->seen->is_over_limit = is_over_limit(job, &stage);
    for (unsigned i = 0; i < job->launches; i++) {
        stage_reset(&stage);
        task->seconds[i] = launch_once(job, &stage);
        if (!task->seen->has_varied)
            task->seen->has_varied = read_output(task, &stage, task->outputs[i > 0]);
    }
}

static void perform_in_turn(const void *context)
{
    const struct tasks *tasks = context;
    const struct job *first = tasks->items[0].job;
    struct stage stage = open_device(tasks->items[0].pool, first);
    for (size_t i = 0; i < tasks->count && tasks->items[i].job->device == first->device; i++) {
        *tasks->items[i].seen = (struct observations){0};
        perform(&tasks->items[i], stage);
        probe_send("done", "%zu", i + 1);
    }
}

static uint8_t **make_output(struct pool *pool, const struct capture *capture)
{
    uint8_t **output = pool_keep(pool, g_new0(uint8_t *, capture->memory.count + 1), g_free);
    for (size_t i = 0; i < capture->memory.count; i++) {
        if (!capture->memory.items[i].has_parent)
            output[i] = shared_memory(pool, capture->memory.items[i].size);
    }
    return output;
}

static int shortest_first(const void *a, const void *b)
{
    return -LARGER_FIRST(*(const double *)a, *(const double *)b);
}

static struct task task_for(struct pool *pool, const struct job *job)
{
    return (struct task){pool,
                         job,
                         shared_memory(pool, LOG_SIZE),
                         shared_memory(pool, (job->launches + 1) * sizeof(double)),
                         {make_output(pool, job->capture), make_output(pool, job->capture)},
                         shared_memory(pool, sizeof(struct observations))};
}

static struct run finished_run(const struct task *task)
{
    unsigned launches = task->job->launches;
    qsort(task->seconds + 1, launches - 1, sizeof(double), shortest_first);
    return (struct run){.log = "",
                        .output = task->outputs[0],
                        .other_output = task->seen->has_varied ? task->outputs[1] : NULL,
                        .is_over_limit = task->seen->is_over_limit,
                        .first_seconds = task->seconds[0],
                        .usual_seconds = task->seconds[launches / 2]};
}

static struct run failed_run(const struct task *task, struct probe_result result)
{
    struct pool *pool = task->pool;
    const struct job *job = task->job;
    struct run run = {.log = task->log};
    const char *step = probe_text(result, "step");
    if (result.mishap) {
        run.end = RUN_DIED;
        run.failure = strcmp(result.mishap, "hung") == 0
                          ? pool_printf(pool,
                                        "the driver hung while %s, or needs more than "
                                        "--timeout %g",
                                        step, job->timeout_seconds)
                          : pool_printf(pool, "the driver %s while %s", result.mishap, step);
    } else {
        run.end = (enum run_end)probe_number(result, "end");
        run.failure =
            pool_printf(pool, "%s gave %s", probe_text(result, "call"),
                        status_name(pool, g_ascii_strtoll(probe_text(result, "status"), NULL, 10)));
    }
    return run;
}

void jobs_run(struct pool *pool, const struct job *jobs, size_t count, struct run *runs)
{
    g_autofree struct task *all = g_new(struct task, count);
    for (size_t i = 0; i < count; i++)
        all[i] = task_for(pool, &jobs[i]);
    for (size_t next = 0; next < count;) {
        struct probe_result result = isolate(pool, jobs[next].timeout_seconds, perform_in_turn,
                                             &(struct tasks){all + next, count - next});
        size_t done = MIN(probe_number(result, "done"), count - next);
        for (size_t i = next; i < next + done; i++)
            runs[i] = finished_run(&all[i]);
        if (done == 0)
            runs[next] = failed_run(&all[next], result);
        next += MAX(done, 1);
    }
}

struct run job_run(struct pool *pool, const struct job *job)
{
    struct run run;
    jobs_run(pool, job, 1, &run);
    return run;
}

static void list_kernels(const void *context)
{
    static cl_kernel kernels[MAX_PROBE_KERNELS];
    const struct task *task = context;
    struct stage stage = open_device(task->pool, task->job);
    cl_uint count = 0;
    stage_require(
        CL(clCreateKernelsInProgram)(build(task, &stage), COUNT_OF(kernels), kernels, &count),
        "clCreateKernelsInProgram");
    g_autoptr(GString) names = g_string_new(" ");
    for (cl_uint i = 0; i < count; i++) {
        char name[64] = "";
        CL(clGetKernelInfo)(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
        g_string_append_printf(names, "%s ", name);
    }
    probe_send("kernels", "%s", names->str);
}

static const char *ask_compiler(struct arena *arena, const char *probe, void *context)
{
    struct job job = *(const struct job *)context;
    struct capture_unit unit = {probe, .options = job.parts.units[0].options};
    if (!job.device)
        return NULL;
    job.parts = (struct version_parts){&unit, .unit_count = 1};
    struct pool *pool = pool_new();
    struct task task = {pool, &job, .log = shared_memory(pool, LOG_SIZE)};
    struct text names = {0};
    text_add(&names,
             probe_text(isolate(pool, job.timeout_seconds, list_kernels, &task), "kernels"));
    pool_free(pool);
    return arena_adopt(arena, &names);
}

struct compiler job_compiler(const struct job *job)
{
    return (struct compiler){ask_compiler, (void *)job};
}
