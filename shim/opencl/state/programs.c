#include "opencl/state/programs.h"

#include "clc/tokens.h"
#include "opencl/compile/variants.h"
#include "opencl/repair/decisions.h"
#include "runtime/locks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static struct table programs;

struct program *program_made(cl_program handle)
{
    struct program *program = malloc(sizeof *program);
    SCOPED_LOCK(LOCK_PROGRAMS);
    /* A record whose end we missed must never speak for the new owner of its handle. */
    struct table_entry *stale = table_find(&programs, handle);
    if (stale) {
        table_remove(&programs, stale);
        stale->key = NULL;
    }
    if (!program)
        return NULL;
    *program =
        (struct program){.entry.key = handle, .users = 1, .is_held = true, .form = PROGRAM_OTHER};
    if (table_insert(&programs, &program->entry))
        return program;
    free(program);
    return NULL;
}

struct program *program_find(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return (struct program *)table_find(&programs, handle);
}

struct program *program_join(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct program *program = (struct program *)table_find(&programs, handle);
    if (program)
        program->users++;
    return program;
}

static struct program *drop_user(struct program *program)
{
    if (--program->users > 0)
        return NULL;
    if (program->entry.key)
        table_remove(&programs, &program->entry);
    return program;
}

struct program *program_leave(struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return drop_user(program);
}

struct program *program_take(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct program *program = (struct program *)table_find(&programs, handle);
    if (!program || !program->is_held)
        return NULL;
    program->is_held = false;
    return drop_user(program);
}

/* With no device, forgets them all. */
static void forget_builds(struct program *program, cl_device_id device)
{
    for (struct build **link = &program->builds; *link;) {
        struct build *build = *link;
        if (device && build->device != device) {
            link = &build->older;
            continue;
        }
        *link = build->older;
        free((char *)build->setting.options);
        free((char *)build->setting.folder);
        free(build);
    }
}

static void forget_repairs(struct cl_call *call, struct program *program)
{
    decisions_free(program->decisions);
    variants_release(call, program->variants);
    program->decisions = NULL;
    program->variants = NULL;
}

void program_discard(struct cl_call *call, struct program *program)
{
    forget_repairs(call, program);
    forget_builds(program, NULL);
    free(program->binaries);
    free(program->source);
    free(program);
}

/* Not one of the locks: it is held across builds, and fork() must not wait for those. */
void program_claim(struct program *program)
{
    int process = getpid();
    while (atomic_exchange(&program->claimed_by, process) == process)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void program_yield(struct program *program)
{
    program->claimed_by = 0;
}

bool program_has_kernels(const struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return program->users > 1 + (size_t)program->is_held;
}

static bool add_build(struct program *program, cl_device_id device, const char *options)
{
    forget_builds(program, device);
    struct build *build = malloc(sizeof *build);
    if (!build)
        return false;
    *build = (struct build){program->builds, device, {strdup(options), getcwd(NULL, 0), {0}}};
    clock_gettime(CLOCK_REALTIME, &build->setting.time);
    program->builds = build;
    return build->setting.options != NULL;
}

void program_note_build(struct cl_call *call, struct program *program, cl_uint device_count,
                        const cl_device_id *devices, const char *options)
{
    forget_repairs(call, program);
    if (program->source)
        program->binary_count = 0;
    bool is_noted = devices || add_build(program, NULL, options);
    for (cl_uint i = 0; devices && i < device_count; i++)
        is_noted &= add_build(program, devices[i], options);
    if (!is_noted)
        forget_builds(program, NULL);
}

const struct build_setting *program_build(const struct program *program, cl_device_id device)
{
    const struct build *build = program->builds;
    while (build && build->device && build->device != device)
        build = build->older;
    return build && !program->is_in_doubt ? &build->setting : NULL;
}

uint64_t program_fingerprint(struct program *program)
{
    if (!LOAD(program->fingerprint) && program->source)
        STORE(program->fingerprint, source_fingerprint(program->source));
    return LOAD(program->fingerprint);
}

void program_add_log(struct cl_call *call, cl_program handle, cl_device_id device, struct text *log)
{
    size_t size = 0;
    DRIVER(call, clGetProgramBuildInfo)(handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *room = text_extend(log, size);
    if (!room)
        return;
    DRIVER(call, clGetProgramBuildInfo)(handle, device, CL_PROGRAM_BUILD_LOG, size, room, NULL);
    text_truncate(log, strlen(log->data));
}

size_t program_binary_sizes(struct cl_call *call, cl_program handle, cl_device_id *devices,
                            size_t *sizes)
{
    size_t room = MAX_PROGRAM_DEVICES * sizeof(cl_device_id);
    size_t used = 0;
    if (DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_DEVICES, room, devices, &used) !=
        CL_SUCCESS)
        return 0;
    size_t count = MIN(used, room) / sizeof(cl_device_id);
    cl_int status = DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_BINARY_SIZES,
                                                   count * sizeof *sizes, sizes, NULL);
    return status == CL_SUCCESS ? count : 0;
}
