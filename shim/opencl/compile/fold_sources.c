/*
 * What is kept is the preprocessed code, since only this machine has the program's headers, and
 * only its compiler can say which #if branches it takes. No repair rests on what is kept here: a
 * folded file is used only if it matches the code of the launch.
 */
#include "opencl/compile/fold_sources.h"

#include "clc/layout.h"
#include "clc/options.h"
#include "opencl/compile/folding.h"
#include "opencl/compile/recovery.h"
#include "opencl/compile/target.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"
#include "stack/room.h"

#include <stdlib.h>

struct keeping {
    struct arena arena;
    struct program *program;
    const struct build *build;
    struct build_target target;
};

static void keep(void *context)
{
    struct keeping *work = context;
    struct arena *arena = &work->arena;
    struct built_source source;
    if (work->build->source)
        source = built_source_so_far(arena, work->program, work->build);
    else if (!recovery_find(arena, work->program, work->build, work->target.device->id, &source))
        arena_fail(arena, "it came as a binary. Empty the program's cache of kernels");
    work->target.options = source.options;
    source_check_size(arena, source.text);
    struct preprocessed code = preprocess(arena, source.text, source.options,
                                          (struct compiler){target_probe, &work->target});
    fold_defer(NULL, source.fingerprint,
               layout_of(arena, tokens_without_random_ending(code.tokens), LAYOUT_NUMBERED),
               options_standard(options_split(arena, source.options)));
}

static void keep_for_device(struct cl_call *call, struct program *program,
                            const struct build *build, cl_device_id id)
{
    struct device device;
    device_identify(call, id, &device);
    struct keeping work = {.program = program,
                           .build = build,
                           .target = {call, program->context, &device, .kernel = "a program"}};
    if (!arena_try_with_room(&work.arena, keep, &work) && trace_is_first(work.arena.problem))
        log_line("the source of a program is not kept: %s.", work.arena.problem);
    target_free(&work.target);
    arena_free(&work.arena);
}

void fold_sources_keep(const struct compile_job *job)
{
    struct program *program = settings.keep_sources ? program_ref(job->handle) : NULL;
    if (program && program->form != PROGRAM_OTHER) {
        struct build_set *builds = program_ref_builds(program);
        size_t count;
        cl_device_id *devices = context_devices(job->call, program->context, &count);
        for (size_t i = 0; i < count; i++) {
            const struct build *build = build_set_find(builds, devices[i]);
            if (build && build->options)
                keep_for_device(job->call, program, build, devices[i]);
        }
        free(devices);
        build_set_unref(builds);
    }
    program_unref(program);
}
