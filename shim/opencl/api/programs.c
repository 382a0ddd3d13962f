/* Making programs, and asking about them. */
#include "opencl/state/programs.h"

#include "base/hash.h"
#include "opencl/api/handlers.h"
#include "opencl/api/kept_queries.h"
#include "opencl/api/objects.h"
#include "opencl/compile/edits.h"
#include "opencl/compile/recovery.h"
#include "opencl/driver/identity.h"
#include "opencl/driver/programs.h"
#include "opencl/features/capture_recipes.h"
#include "opencl/state/substitutes.h"
#include "record/build_times.h"

static void join_strings(struct text *source, cl_uint count, const char **strings,
                         const size_t *lengths)
{
    for (cl_uint i = 0; i < count; i++) {
        size_t length = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
        text_append(source, strings[i], length);
    }
    /* A length may take in the terminator. After a NUL in the middle, drivers differ. */
    while (source->length > 0 && source->data[source->length - 1] == '\0')
        text_truncate(source, source->length - 1);
    source->failed |= strlen(text_string(source)) != source->length;
}

static struct program *track(struct cl_call *call, cl_program handle, cl_context context)
{
    object_made(call, handle, KIND_PROGRAM);
    struct program *program = program_find(handle);
    if (program)
        program->context = context;
    return program;
}

cl_program cl_create_program_from_source(struct cl_call *call, cl_context context, cl_uint count,
                                         const char **strings, const size_t *lengths,
                                         cl_int *status)
{
    /* The driver goes first, so that we never read arguments that it would have rejected. */
    cl_program original =
        CALL_DRIVER(call, clCreateProgramWithSource, context, count, strings, lengths, status);
    if (!original)
        return NULL;
    SCOPED_TEXT(source);
    join_strings(&source, count, strings, lengths);
    uint64_t fingerprint = 0;
    cl_program handle = edits_apply_to_source(call, context, original, &source, &fingerprint);

    struct program *program = track(call, handle, context);
    if (program && (program->source = text_take(&source))) {
        program->form = PROGRAM_SOURCE;
        program->fingerprint = fingerprint;
        program->source_was_edited = handle != original;
    }
    return handle;
}

static struct binary_identity identify(struct cl_call *call, cl_device_id device,
                                       const unsigned char *binary, size_t size)
{
    return (struct binary_identity){device, hash_bytes(0, binary, size), size,
                                    driver_hash_compiler(call, device)};
}

cl_program cl_create_program_from_binary(struct cl_call *call, cl_context context, cl_uint count,
                                         const cl_device_id *devices, const size_t *sizes,
                                         const unsigned char **binaries, cl_int *statuses,
                                         cl_int *status)
{
    cl_program handle = CALL_DRIVER(call, clCreateProgramWithBinary, context, count, devices, sizes,
                                    binaries, statuses, status);
    struct program *program = handle ? track(call, handle, context) : NULL;
    if (!program)
        return handle;
    program->form = PROGRAM_BINARY;
    program->is_from_pyopencl_cache =
        stack_is_in_python_file(origin_stack(&call->base.origin), "/pyopencl/cache.py");
    for (cl_uint i = 0; i < count; i++)
        binaries_put(&program->binaries, identify(call, devices[i], binaries[i], sizes[i]));
    recipe_keep_binaries(handle, count, devices, sizes, binaries);
    if (program->binaries.count > 0)
        edits_warn_of_binary(call, context, program->binaries.items);
    return handle;
}

cl_program cl_create_program_from_il(struct cl_call *call, cl_context context, const void *il,
                                     size_t size, cl_int *status)
{
    cl_program handle = CALL_DRIVER(call, clCreateProgramWithIL, context, il, size, status);
    if (handle && track(call, handle, context))
        recipe_keep_il(handle, il, size);
    return handle;
}

static void note_binaries_taken(struct cl_call *call, cl_program handle,
                                const unsigned char *const *binaries, size_t room)
{
    struct program *program = program_find(handle);
    if (!program || program->form == PROGRAM_OTHER)
        return;
    cl_device_id devices[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES];
    size_t count = MIN(room, program_binary_sizes(call, substitute_or_own(handle), devices, sizes));
    struct build_set *builds = program_ref_builds(program);
    for (size_t i = 0; i < count; i++) {
        struct build *build = build_set_find(builds, devices[i]);
        if (!build || !binaries[i] || sizes[i] == 0)
            continue;
        struct binary_identity binary = identify(call, devices[i], binaries[i], sizes[i]);
        recovery_save(program, build, &binary);
        build_times_note_cache_would_serve(build->times, false);
    }
    build_set_unref(builds);
}

static void hide_own_reference(cl_program handle, cl_uint *count)
{
    const struct program *program = program_find(handle);
    if (program && program->release && *count > 1)
        --*count;
}

/* A program that takes a binary may bring it back without the source, now or later. */
cl_int cl_get_program_info(struct cl_call *call, cl_program handle, cl_program_info name,
                           size_t size, void *value, size_t *needed)
{
    struct reply reply = {size, value, .needed = needed};
    if (kept_reply_for_program(handle, (struct question){ABOUT_PROGRAM, .name = name}, &reply))
        return reply.status;
    bool is_own = name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_REFERENCE_COUNT;
    cl_program asked = is_own ? handle : substitute_or_own(handle);
    cl_int status = CALL_DRIVER(call, clGetProgramInfo, asked, name, size, value, needed);
    if (status == CL_SUCCESS && value && name == CL_PROGRAM_REFERENCE_COUNT)
        hide_own_reference(handle, value);
    if (status == CL_SUCCESS && value && name == CL_PROGRAM_BINARIES)
        note_binaries_taken(call, handle, value, size / sizeof(void *));
    return object_queried(status, name, size, value);
}

static bool is_device_of(struct cl_call *call, cl_program handle, cl_device_id device)
{
    cl_build_status status;
    return DRIVER(call, clGetProgramBuildInfo)(handle, device, CL_PROGRAM_BUILD_STATUS,
                                               sizeof status, &status, NULL) == CL_SUCCESS;
}

cl_int cl_get_build_info(struct cl_call *call, cl_program handle, cl_device_id device,
                         cl_program_build_info name, size_t size, void *value, size_t *needed)
{
    const struct program *adapted = name == CL_PROGRAM_BUILD_OPTIONS ? program_find(handle) : NULL;
    if (adapted && adapted->asked_options) {
        SCOPED_TEXT(options);
        text_append(&options, adapted->asked_options, strlen(adapted->asked_options) + 1);
        return answer_with(&options, size, value, needed);
    }
    cl_program asked = substitute_or_own(handle);
    struct reply reply = {size, value, .needed = needed};
    if (asked != handle && is_device_of(call, asked, device) &&
        kept_reply_for_program(handle, (struct question){ABOUT_BUILD, .name = name}, &reply))
        return reply.status;
    return CALL_DRIVER(call, clGetProgramBuildInfo, asked, device, name, size, value, needed);
}
