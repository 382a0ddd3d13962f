/*
 * Whatever is built here has a key: the driver, the options and the source. The key names its entry
 * in the cache, and its crash mark. A mark is set for as long as the driver works on the code,
 * which takes in making its kernel and fetching its binary, since some drivers compile only then.
 *
 * Many kernels may share a variant of the program's whole source. So that each does not pay for its
 * length, a variant's own key has only the hash of that source, which its build determines.
 */
#include "opencl/compile/target.h"

#include "opencl/compile/crash_marks.h"
#include "opencl/compile/pipeline.h"
#include "opencl/driver/identity.h"
#include "opencl/driver/programs.h"
#include "runtime/cache.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_key(struct text *key, const struct build_target *target, const char *options,
                      const char *source)
{
    driver_describe(target->call, target->device->id, key);
    text_printf(key, "%zu %s\n", strlen(options), options);
    text_add(key, source);
}

static void add_source(struct text *text, const struct plan *plan)
{
    text_add(text, plan->prelude ? plan->prelude : "");
    text_add(text, plan->source);
}

static bool may_build(struct build_target *target, const struct text *key)
{
    return !key->failed && target->crash.length == 0 && !crash_mark_explain(key, &target->crash);
}

static cl_int submit(const struct compile_job *job)
{
    return DRIVER(job->call, clBuildProgram)(job->handle, job->device_count, job->devices,
                                             job->options, NULL, NULL);
}

/* Takes over `program`, which may be NULL. Returns it if it builds. */
static cl_program compile(const struct build_target *target, cl_program program,
                          const char *options)
{
    char *log = NULL;
    struct compile_job job = {target->call,        program, 1,
                              &target->device->id, options, .submit = submit};
    if (!program || pipeline_run(job, &log) == CL_SUCCESS)
        return program;
    log_detail("a build for a repair failed: %s", log ? log : "");
    free(log);
    DRIVER(target->call, clReleaseProgram)(program);
    return NULL;
}

static cl_program from_source(const struct build_target *target, const char *source)
{
    return DRIVER(target->call, clCreateProgramWithSource)(target->context, 1, &source, NULL, NULL);
}

static cl_program from_cache(const struct build_target *target, const struct text *key)
{
    SCOPED_TEXT(binary);
    if (!cache_load("binary", key, &binary))
        return NULL;
    const unsigned char *bytes = (const unsigned char *)binary.data;
    return DRIVER(target->call, clCreateProgramWithBinary)(target->context, 1, &target->device->id,
                                                           &binary.length, &bytes, NULL, NULL);
}

static void store_binary(const struct build_target *target, cl_program program,
                         const struct text *key)
{
    SCOPED_TEXT(binary);
    if (program_ask_binary(target->call, program, target->device->id, &binary))
        cache_store("binary", key, &binary);
}

static void write_variant_key(struct text *key, const struct build_target *target,
                              const struct plan *plan)
{
    write_key(key, target, plan->options, plan->prelude ? plan->prelude : "");
    if (plan->source == target->source)
        text_printf(key, "#include <%016" PRIx64 ">", target->source_hash);
    else
        text_add(key, plan->source);
}

static cl_program load_or_compile(const struct build_target *target, const struct plan *plan)
{
    SCOPED_TEXT(key);
    write_key(&key, target, plan->options, "");
    size_t source_start = key.length;
    add_source(&key, plan);
    if (key.failed)
        return NULL;
    cl_program program = compile(target, from_cache(target, &key), plan->options);
    if (program)
        return program;
    log_line("building a repair of %.200s (%s) for %s.", target->kernel, plan->strategy,
             target->device->identity.name);
    program = compile(target, from_source(target, key.data + source_start), plan->options);
    if (program)
        store_binary(target, program, &key);
    return program;
}

/* Takes over `key` if it succeeds. */
static struct variant *add_variant(const struct build_target *target, struct variant_place place,
                                   struct text *key, const struct plan *plan)
{
    struct variant *variant = malloc(sizeof *variant);
    cl_program program = variant ? load_or_compile(target, plan) : NULL;
    if (!program) {
        free(variant);
        return NULL;
    }
    *variant = (struct variant){
        .place = place,
        .handle = program,
        .release = DRIVER(target->call, clReleaseProgram),
        .context_references = program_context_references(target->call, target->context),
        .key = *key,
    };
    *key = (struct text){0};
    if (settings.capture[0]) {
        add_source(&variant->source, plan);
        text_add(&variant->options, plan->options);
    }
    return variant_add(variant);
}

/* Returns what went wrong, or NULL. It must not fail an arena, which would leave the mark set. */
static const char *prepare(struct build_target *target, struct build *build,
                           const struct plan *plan, struct limits *limits)
{
    SCOPED_TEXT(key);
    SCOPED_CRASH_MARK(mark);
    write_variant_key(&key, target, plan);
    if (!may_build(target, &key))
        return "the repaired program was not built";
    crash_mark_set(&mark, &key, "compiling this repair");
    struct variant_place place = {build, target->context, target->device->id};
    struct variant *variant = variant_find(place, &key);
    if (!variant && !(variant = add_variant(target, place, &key, plan)))
        return "the repaired program does not build";
    variant_unref(target->variant);
    target->variant = variant;
    cl_kernel kernel = DRIVER(target->call, clCreateKernel)(variant->handle, target->kernel, NULL);
    if (!kernel)
        return "the repaired program lacks the kernel";
    *limits = device_limits(target->call, target->device->id, kernel);
    DRIVER(target->call, clReleaseKernel)(kernel);
    return NULL;
}

void target_build_variant(struct arena *arena, struct build_target *target, struct build *build,
                          const struct plan *plan, struct limits *limits)
{
    const char *problem = prepare(target, build, plan, limits);
    if (problem)
        arena_fail(arena, "%s", problem);
}

static bool list_kernels(struct cl_call *call, cl_program program, struct text *names)
{
    cl_uint count;
    cl_kernel *kernels = program_make_kernels(call, program, &count);
    bool is_whole = count > 0;
    for (cl_uint i = 0; i < count; i++) {
        char name[64] = "";
        is_whole &= DRIVER(call, clGetKernelInfo)(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name,
                                                  name, NULL) == CL_SUCCESS;
        text_printf(names, " %s ", name);
        DRIVER(call, clReleaseKernel)(kernels[i]);
    }
    free(kernels);
    return is_whole && !names->failed;
}

static bool run_probe(struct build_target *target, const char *probe, struct text *names)
{
    SCOPED_TEXT(key);
    SCOPED_CRASH_MARK(mark);
    write_key(&key, target, target->options, probe);
    if (cache_load("branches", &key, names))
        return true;
    if (!may_build(target, &key))
        return false;
    log_line("building a probe of the #if branches of %.200s for %s.", target->kernel,
             target->device->identity.name);
    crash_mark_set(&mark, &key, "compiling a probe for this repair");
    cl_program program = compile(target, from_source(target, probe), target->options);
    if (!program)
        return false;
    bool is_listed = list_kernels(target->call, program, names);
    DRIVER(target->call, clReleaseProgram)(program);
    if (is_listed)
        cache_store("branches", &key, names);
    return is_listed;
}

void target_free(struct build_target *target)
{
    variant_unref(target->variant);
    text_free(&target->crash);
}

const char *target_probe(struct arena *arena, const char *probe, void *context)
{
    struct text names = {0};
    if (!run_probe(context, probe, &names))
        names.failed = true;
    return arena_adopt(arena, &names);
}
