/*
 * The program's own build always goes first, so one that works is never changed. After a failure,
 * clc/dialect.h proposes one change at a time, and each is built as a program of the shim's. The
 * first that builds becomes the program's substitute, with a record of what was really compiled.
 *
 * Invariants:
 * - If nothing comes of it, the program has the status and the log of its own build.
 * - Without the rule, nothing more is compiled.
 * - With the rule, the driver is given no callback. The program's is called once, at the end.
 */
#include "opencl/api/adapted_builds.h"

#include "base/typed.h"
#include "clc/dialect.h"
#include "clc/includes.h"
#include "opencl/api/omissions.h"
#include "opencl/compile/built_source.h"
#include "opencl/compile/edits.h"
#include "opencl/compile/target.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"
#include "opencl/driver/identity.h"
#include "opencl/driver/programs.h"
#include "opencl/features/capture_recipes.h"
#include "opencl/state/substitutes.h"
#include "policy/active_rules.h"
#include "record/influences.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"
#include "stack/room.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct adapting {
    struct arena arena;
    struct compile_job job;
    struct program *program;
    struct device device;
    bool has_other_device; /* in its context, which is of another kind or is not built for */
    cl_int status;         /* of the last try */
    struct adaptation adaptation;
    struct build_target target;
    cl_program trial;    /* the last try, unless the program came as a binary */
    struct build *build; /* its record */
    bool needs_compiler; /* it could not be judged without one */
};

static bool is_rejection(cl_int status)
{
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           are_options_refused(status);
}

static void identify_devices(struct adapting *work)
{
    const struct compile_job *job = &work->job;
    size_t count;
    cl_device_id *all = context_devices(job->call, work->program->context, &count);
    if (count > 0)
        device_identify(job->call, job->devices && job->device_count ? *job->devices : *all,
                        &work->device);
    work->has_other_device = count == 0 || (job->devices && job->device_count < count);
    for (size_t i = 0; i < count; i++) {
        struct device other;
        device_identify(job->call, all[i], &other);
        work->has_other_device |= strcmp(other.identity.name, work->device.identity.name) != 0;
    }
    free(all);
}

/* A "no" counts wherever it stands, so that it can except one source from a wider rule. */
static const struct section *deciding_rule(struct adapting *work, bool *is_on)
{
    struct subject subject = {.device = &work->device.identity,
                              .fingerprint = program_fingerprint(work->program),
                              .source = work->program->source};
    const struct section *last = NULL;
    FOR_EACH_RULE (rule, active_rules(), &subject, RULE_ADAPT_BUILDS) {
        last = rule;
        if (typed_switch(rule_value(rule, RULE_ADAPT_BUILDS), is_on) && !*is_on)
            break;
    }
    return last;
}

static const char *keep(struct arena *arena, struct text *text)
{
    const char *kept = arena_adopt(arena, text);
    return kept ? kept : "";
}

static struct embedded_texts embedded_texts_of(struct adapting *work)
{
    const struct embedded_headers *headers = work->job.context;
    const char **texts = arena_alloc(&work->arena, (headers->count + 1) * sizeof *texts);
    for (cl_uint i = 0; i < headers->count; i++) {
        const struct program *header = program_find(headers->programs[i]);
        if (!header || !header->source)
            arena_fail(&work->arena, "the source of one of its headers is not known");
        texts[i] = header->source;
    }
    return (struct embedded_texts){headers->count, headers->names, texts};
}

static const char *text_with_headers(struct adapting *work)
{
    struct arena *arena = &work->arena;
    struct header_reader reader = headers_on_disk;
    if (work->job.is_compile_only)
        reader.embedded = embedded_texts_of(work);
    char *folder = arena_alloc(arena, PATH_MAX);
    return includes_flatten(arena,
                            source_tree_read(arena, work->program->source, work->adaptation.options,
                                             getcwd(folder, PATH_MAX), &reader));
}

static void begin(struct adapting *work, struct compiler compiler)
{
    const struct compile_job *job = &work->job;
    const char *variable = driver_variable_that_edits_source();
    if (variable)
        arena_fail(&work->arena, "%.*s may change what its source means",
                   (int)strcspn(variable, "="), variable);
    if (work->has_other_device)
        arena_fail(&work->arena, "its context has another device");
    struct text edited = {0};
    bool is_edited = edits_apply_to_options(job->call, work->program, job->device_count,
                                            job->devices, job->options, &edited);
    const char *options = keep(&work->arena, &edited);
    work->adaptation = (struct adaptation){
        &work->arena, .options = is_edited || !job->options ? options : job->options,
        .compiler = compiler};
    if (work->program->source)
        work->adaptation.text = text_with_headers(work);
}

static struct failed_build last_failure(struct adapting *work, const char *options)
{
    struct cl_call *call = work->job.call;
    cl_device_id device = work->device.id;
    struct text log = {0};
    struct text extensions = {0};
    program_add_log(call, work->trial ? work->trial : work->job.handle, device, &log);
    bool knows_extensions = device_text(call, device, CL_DEVICE_EXTENSIONS, &extensions);
    const char *listed = arena_adopt(&work->arena, &extensions);
    struct failed_build failure = {
        .options = options,
        .log = keep(&work->arena, &log),
        .options_were_refused = are_options_refused(work->status),
        .extensions = knows_extensions ? listed : NULL,
        .version = device_version(call, device, CL_DEVICE_VERSION),
        .language = device_version(call, device, CL_DEVICE_OPENCL_C_VERSION),
        .has_images = true,
    };
    /* 1.0 lacks that query. 3.0 always has its own language, but often not 2.0. */
    if (failure.language == 0 || (failure.version >= 30 && strstr(options, "CL3.0")))
        failure.language = failure.version;
    return failure;
}

static void forget_trial(struct adapting *work)
{
    if (work->trial)
        DRIVER(work->job.call, clReleaseProgram)(work->trial);
    build_unref(work->build);
    work->trial = NULL;
    work->build = NULL;
}

/* As for the program's own build, the record has the headers from before and after the compiler. */
static void make_trial(struct adapting *work, const char *source)
{
    struct cl_call *call = work->job.call;
    work->trial =
        DRIVER(call, clCreateProgramWithSource)(work->program->context, 1, &source, NULL, NULL);
    if (!work->trial)
        arena_fail(&work->arena, "the driver would not make another program");
    if (work->build && work->build->source && source_may_include(source))
        work->build->folder = getcwd(NULL, 0);
    if (work->build)
        build_read_headers(work->build);
}

static void try_build(struct adapting *work)
{
    const char *source = work->adaptation.source ? work->adaptation.source : work->program->source;
    struct compile_job job = work->job;
    job.options = work->adaptation.options;
    job.is_programs = false;
    forget_trial(work);
    work->build = job.is_compile_only ? build_new(NULL, NULL, 0, NULL)
                                      : build_new(source, job.options, 0, NULL);
    if (source) {
        make_trial(work, source);
        job.handle = work->trial;
    }
    /* The diagnosis that counts is that of the program's own build. */
    struct diagnosis *first = job.call->diagnosis;
    char *log = NULL;
    job.call->diagnosis = NULL;
    work->status = pipeline_run(job, &log);
    diagnosis_free(job.call->diagnosis);
    job.call->diagnosis = first;
    free(log);
}

static const char *ask_compiler(struct arena *arena, const char *probe, void *context)
{
    struct adapting *work = context;
    work->target.options = work->adaptation.options;
    return target_probe(arena, probe, &work->target);
}

static void announce(struct adapting *work)
{
    const struct adaptation *adaptation = &work->adaptation;
    SCOPED_TEXT(line);
    for (size_t i = 0; i < adaptation->changes.count; i++)
        text_printf(&line, "%s%s", i > 0 ? "; " : "", adaptation->changes.items[i]);
    for (size_t i = 0; i < MIN(adaptation->omissions.count, 8); i++)
        text_printf(&line, "%s%.80s", i > 0 ? ", " : ". These kernels cannot be made: ",
                    adaptation->omissions.items[i].kernel);
    if (adaptation->omissions.count > 8)
        text_printf(&line, " and %zu more", adaptation->omissions.count - 8);
    if (trace_is_first(text_string(&line)))
        log_line("adapted a build for %s: %s.", work->device.identity.name, text_string(&line));
}

static void put_in_force(struct adapting *work)
{
    struct program *program = work->program;
    struct cl_call *call = work->job.call;
    if (!omissions_keep(program, work->adaptation.omissions))
        arena_fail(&work->arena, "out of memory");
    program->source_was_edited |= work->adaptation.source != NULL;
    free(program->asked_options);
    program->asked_options = strdup(work->job.options ? work->job.options : "");
    if (work->build) {
        struct build_set *builds = program_ref_builds(program);
        const struct build *rejected = build_set_newest(builds);
        work->build->times = rejected ? rejected->times : NULL;
        build_set_unref(builds);
        work->build->options_were_edited = true;
        build_settle(work->build);
    }
    if (work->trial)
        substitute_set(call, program, work->trial);
    work->trial = NULL;
    program_add_build(program, work->build);
    if (work->job.is_compile_only)
        recipe_keep_compiled(work->job.handle, work->adaptation.source, work->adaptation.options,
                             work->job.context);
    diagnosis_free(call->diagnosis);
    free(call->detail);
    call->diagnosis = NULL;
    call->detail = NULL;
    announce(work);
}

static void adapt(void *context)
{
    struct adapting *work = context;
    begin(work, (struct compiler){ask_compiler, work});
    while (work->status != CL_SUCCESS) {
        struct failed_build failure = last_failure(work, work->adaptation.options);
        struct excerpt error = log_first_error(failure.log);
        if (is_rejection(work->status) && adaptation_advance(&work->adaptation, &failure))
            try_build(work);
        else if (work->adaptation.changes.count > 0)
            arena_fail(&work->arena, "it still fails after that (%d). %.*s", (int)work->status,
                       error.length, error.start);
        else
            arena_fail(&work->arena, "there is nothing in it to adapt");
    }
    adaptation_confirm(&work->adaptation);
    put_in_force(work);
}

static const char *ask_nobody(struct arena *arena, const char *probe, void *context)
{
    (void)arena;
    (void)probe;
    ((struct adapting *)context)->needs_compiler = true;
    return NULL;
}

/* Takes the first step only, and builds nothing. */
static void foresee(void *context)
{
    struct adapting *work = context;
    struct failed_build failure = last_failure(work, work->job.options ? work->job.options : "");
    if (!adaptation_may_help(&failure))
        return;
    begin(work, (struct compiler){ask_nobody, work});
    failure.options = work->adaptation.options;
    if (adaptation_advance(&work->adaptation, &failure))
        adaptation_confirm(&work->adaptation);
}

static void explain_refusal(struct adapting *work)
{
    diagnosis_add_clue(&work->job.call->diagnosis, 0, "adapt-builds cannot cure it: %s",
                       work->arena.problem);
}

static void advise_rule(struct adapting *work)
{
    struct diagnosis **diagnosis = &work->job.call->diagnosis;
    diagnosis_add_advice(diagnosis,
                         "%sA rule with \"adapt-builds = yes\" builds it again without what the "
                         "compiler lacks, if that is exact.",
                         *diagnosis && (*diagnosis)->advice.length > 0 ? " " : "");
    diagnosis_add_facts(diagnosis, "adaptable=1\nsource=%" PRId64 "\n",
                        (int64_t)program_fingerprint(work->program));
}

static void note_whether_rule_helps(struct adapting *work)
{
    if (!arena_try_with_room(&work->arena, foresee, work) && !work->needs_compiler)
        explain_refusal(work);
    else if (work->needs_compiler || work->adaptation.changes.count > 0)
        advise_rule(work);
}

/* Returns the status for the program. */
static cl_int follow_rule(struct adapting *work)
{
    cl_int rejection = work->status;
    work->target = (struct build_target){work->job.call, work->program->context, &work->device,
                                         .kernel = "a rejected build"};
    bool is_adapted = arena_try_with_room(&work->arena, adapt, work);
    if (!is_adapted)
        explain_refusal(work);
    target_free(&work->target);
    forget_trial(work);
    return is_adapted ? CL_SUCCESS : rejection;
}

static void forget_adaptation(struct program *program)
{
    free(program->asked_options);
    free(program->omissions);
    program->asked_options = NULL;
    program->omissions = NULL;
}

static cl_int run(struct adapting *work)
{
    struct compile_job job = work->job;
    bool is_on = false;
    const struct section *rule = NULL;
    if (rules_mention(RULE_ADAPT_BUILDS)) {
        identify_devices(work);
        rule = deciding_rule(work, &is_on);
    }
    if (is_on && job.callback) {
        work->job.callback = NULL;
        work->job.data = NULL;
    }
    /* With kernels it cannot be built again, and stays as it is. */
    if (work->program->kernel_count == 0)
        forget_adaptation(work->program);
    cl_int status = work->status = pipeline_run(work->job, &job.call->detail);

    if (is_rejection(status) && rule) {
        influence_of_rule(rule, RULE_ADAPT_BUILDS);
        status = is_on ? follow_rule(work) : status;
    } else if (is_rejection(status) && ledger_holds(job.handle, FAMILY_COUNTED)) {
        /* Its callback may have released it. */
        identify_devices(work);
        note_whether_rule_helps(work);
    }
    arena_free(&work->arena);
    if (is_on && job.callback && compile_has_begun(status))
        AS_THE_PROGRAM(&job.call->base, job.callback(job.handle, job.data));
    return status;
}

cl_int adapted_build_run(struct compile_job job)
{
    struct adapting work = {.job = job, .program = program_ref(job.handle)};
    bool is_known = work.program && work.program->form != PROGRAM_OTHER;
    cl_int status = is_known ? run(&work) : pipeline_run(job, &job.call->detail);
    program_unref(work.program);
    return status;
}
