#include "opencl/state/programs.h"

#include "clc/tokens.h"
#include "opencl/state/recipes.h"
#include "runtime/locks.h"

#include <stdlib.h>

static struct program *programs;

static void discard(struct program *program)
{
    if (!program)
        return;
    build_set_unref(program->builds);
    if (program->substitute)
        program->release(program->substitute);
    if (program->release && program->handle)
        program->release(program->handle);
    free(program->binaries.items);
    recipe_free(program->recipe);
    free(program->source);
    free(program->asked_options);
    free(program->omissions);
    free(program);
}

/* `program` may be NULL. */
static bool replace_record(cl_program handle, struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    /* A record whose end we missed must never speak for the new owner of its handle. */
    struct program *stale = TABLE_FIND(programs, handle, handle);
    if (stale) {
        TABLE_REMOVE(programs, stale);
        stale->handle = NULL;
    }
    return program && TABLE_ADD(programs, handle, program);
}

void program_made(cl_program handle)
{
    struct program *program = malloc(sizeof *program);
    /* Some programs have kernels without being built, and their decisions need a record too. */
    struct build *unbuilt = build_new(NULL, NULL, 0, NULL);
    if (program)
        *program = (struct program){.handle = handle,
                                    .references = 1,
                                    .is_held = true,
                                    .builds = unbuilt ? build_set_with(NULL, unbuilt) : NULL};
    build_unref(unbuilt);
    if (!replace_record(handle, program))
        discard(program);
}

static struct program *take_own_reference(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct program *program = TABLE_FIND(programs, handle, handle);
    if (!program || !program->is_held)
        return NULL;
    program->is_held = false;
    return program;
}

void program_released(cl_program handle)
{
    program_unref(take_own_reference(handle));
}

void program_held_again(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct program *program = TABLE_FIND(programs, handle, handle);
    if (program && !program->is_held) {
        program->is_held = true;
        program->references++;
    }
}

struct program *program_find(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return TABLE_FIND(programs, handle, handle);
}

struct program *program_ref(cl_program handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct program *program = TABLE_FIND(programs, handle, handle);
    if (program)
        program->references++;
    return program;
}

static bool drop_last_reference(struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    if (--program->references > 0)
        return false;
    if (program->handle)
        TABLE_REMOVE(programs, program);
    return true;
}

void program_unref(struct program *program)
{
    if (program && drop_last_reference(program))
        discard(program);
}

/* Returns the set that has gone out of force. */
static struct build_set *exchange_builds(struct program *program, struct build *build)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    if (build && build->was_added)
        return NULL;
    struct build_set *older = program->builds;
    program->builds = build ? build_set_with(older, build) : NULL;
    if (build)
        build->was_added = true;
    return older;
}

void program_add_build(struct program *program, struct build *build)
{
    /* Outside the lock, since releasing variants calls the driver. */
    build_set_unref(exchange_builds(program, build));
}

struct build_set *program_ref_builds(const struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return build_set_ref(program->builds);
}

bool program_has_build(const struct program *program, cl_device_id device,
                       const struct build *build)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return build_set_find(program->builds, device) == build;
}

size_t programs_with_substitutes(cl_context context)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    size_t count = 0;
    TABLE_FOR_EACH (programs, program)
        count += program->substitute && program->context == context;
    return count;
}

uint64_t program_fingerprint(struct program *program)
{
    if (!program->fingerprint && program->source)
        program->fingerprint = source_fingerprint(program->source);
    return program->fingerprint;
}
