/*
 * On a miss the driver builds the source, as the program asked. Its kernels are then made once,
 * because Mali compiles only at that point, and the binary is stored with a survey of them. That
 * happens at once, since a program may never release anything, or may be killed.
 *
 * On a hit the program's own handle stays unbuilt, and gets a substitute that is made from the
 * binary. The record of the build is the same either way, so repairs know no difference.
 *
 * Invariants:
 * - Nothing changes for the program until the binary has been built, and has given the same kernels
 *   as the source did. So every doubt ends in a build from source.
 * - Only a build that succeeded, with the same headers before and after, is stored.
 * - A crash mark covers each step that the program did not ask for.
 */
#include "opencl/compile/build_cache.h"

#include "opencl/compile/build_key.h"
#include "opencl/compile/built_source.h"
#include "opencl/compile/crash_marks.h"
#include "opencl/compile/survey.h"
#include "opencl/driver/devices.h"
#include "opencl/driver/programs.h"
#include "opencl/state/substitutes.h"
#include "policy/active_rules.h"
#include "record/build_times.h"
#include "runtime/cache.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <stdlib.h>

#define KIND "program"

/* An entry is this, the survey's answers, and the binary. */
struct entry_head {
    uint64_t interface;
    uint64_t answers_size;
};

struct cached_build {
    const struct compile_job *job;
    struct program *program;
    struct build *build;
    cl_device_id device;
};

/* Sets the device. Returns why the cache cannot serve a call of this form, or NULL. */
static const char *examine_call(struct cached_build *work)
{
    const struct compile_job *job = work->job;
    size_t count;
    cl_device_id *devices = context_devices(job->call, work->program->context, &count);
    work->device = count > 0 ? devices[0] : NULL;
    free(devices);
    if (count != 1)
        return "its context has several devices";
    if (job->callback || job->data)
        return "it is built with a callback";
    if (job->devices ? job->device_count != 1 || job->devices[0] != work->device
                     : job->device_count != 0)
        return "its list of devices is not its context's";
    if (work->program->kernel_count > 0)
        return "it is built again while it has kernels";
    return NULL;
}

static bool is_asked_for(const struct cached_build *work)
{
    if (!rules_mention(RULE_BUILD_CACHE))
        return settings.build_cache;
    struct device device;
    device_identify(work->job->call, work->device, &device);
    struct subject subject = {.device = &device.identity,
                              .fingerprint = program_fingerprint(work->program),
                              .source = work->program->source};
    if (!rules_last(active_rules(), &subject, RULE_BUILD_CACHE))
        return settings.build_cache;
    rules_note_last(&subject, RULE_BUILD_CACHE);
    return rules_say_yes(active_rules(), &subject, RULE_BUILD_CACHE);
}

/* NULL unless the driver takes the binary, and it has the interface that is expected. */
static cl_program build_binary(const struct cached_build *work, const unsigned char *binary,
                               size_t size, uint64_t interface)
{
    struct cl_call *call = work->job->call;
    SCOPED_SURVEY(survey);
    cl_program loaded = DRIVER(call, clCreateProgramWithBinary)(
        work->program->context, 1, &work->device, &size, &binary, NULL, NULL);
    if (!loaded)
        return NULL;
    if (DRIVER(call, clBuildProgram)(loaded, 1, &work->device, work->job->options, NULL, NULL) ==
            CL_SUCCESS &&
        survey_take(call, loaded, work->device, &survey) && survey.interface == interface)
        return loaded;
    DRIVER(call, clReleaseProgram)(loaded);
    return NULL;
}

static bool load(const struct cached_build *work, const struct text *key)
{
    SCOPED_TEXT(entry);
    SCOPED_TEXT(answers);
    SCOPED_CRASH_MARK(mark);
    struct entry_head head;
    if (!cache_load(KIND, key, &entry) || entry.length < sizeof head)
        return false;
    memcpy(&head, entry.data, sizeof head);
    if (head.answers_size >= entry.length - sizeof head)
        return false;
    size_t start = sizeof head + (size_t)head.answers_size;
    text_append(&answers, entry.data + sizeof head, (size_t)head.answers_size);
    if (answers.failed)
        return false;

    crash_mark_set(&mark, key, "loading this program from the build cache");
    cl_program loaded = build_binary(work, (const unsigned char *)entry.data + start,
                                     entry.length - start, head.interface);
    if (!loaded) {
        build_times_note_uncached(work->build->times, "the driver did not take its binary back");
        return false;
    }
    substitute_set(work->job->call, work->program, loaded);
    work->build->kept_answers = answers;
    answers = (struct text){0};
    return true;
}

/* Returns why it did not, or NULL. */
static const char *store(const struct cached_build *work, const struct text *key)
{
    struct cl_call *call = work->job->call;
    SCOPED_TEXT(entry);
    SCOPED_SURVEY(survey);
    SCOPED_CRASH_MARK(mark);
    build_settle(work->build);
    if (work->build->doubt)
        return work->build->doubt;
    /* Fetching a binary can cost a second compilation, so find out first if it could be kept. */
    if (!cache_is_writable())
        return "the cache's folder cannot be used";
    crash_mark_set(&mark, key, "saving this program in the build cache");
    if (!survey_take(call, work->job->handle, work->device, &survey))
        return "its kernels cannot all be made";
    struct entry_head head = {survey.interface, survey.answers.length};
    text_append(&entry, &head, sizeof head);
    text_append(&entry, survey.answers.data, survey.answers.length);
    if (!program_ask_binary(call, work->job->handle, work->device, &entry))
        return "the driver gives no binary for it";
    return cache_store(KIND, key, &entry) ? NULL : "there is no room for it";
}

static cl_int submit_without_cache(const struct cached_build *work, const char *reason)
{
    log_detail("a build does not use the build cache: %s.", reason);
    build_times_note_uncached(work->build->times, reason);
    return work->job->submit(work->job);
}

static cl_int submit_through_cache(const struct cached_build *work)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(doubt);
    if (!build_key_write(work->job->call, work->build, work->device, &key, &doubt))
        return submit_without_cache(work, text_string(&doubt));
    if (crash_mark_explain(&key, &doubt)) {
        text_add(&doubt, ". " CRASH_MARK_ADVICE);
        return submit_without_cache(work, text_string(&doubt));
    }
    if (load(work, &key)) {
        build_times_note_cached(work->build->times);
        return CL_SUCCESS;
    }
    cl_int status = work->job->submit(work->job);
    const char *problem =
        status == CL_SUCCESS ? store(work, &key) : "the driver rejected its build";
    if (problem)
        build_times_note_uncached(work->build->times, problem);
    return status;
}

cl_int build_cache_submit(const struct compile_job *job, struct program *program,
                          struct build *build)
{
    if (!build || !build->source)
        return job->submit(job);
    struct cached_build work = {job, program, build, NULL};
    const char *obstacle = examine_call(&work);
    if (work.device && is_asked_for(&work))
        return obstacle ? submit_without_cache(&work, obstacle) : submit_through_cache(&work);
    cl_int status = job->submit(job);
    build_times_note_cache_would_serve(build->times, !obstacle && status == CL_SUCCESS);
    return status;
}
