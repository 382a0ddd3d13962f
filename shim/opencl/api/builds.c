/* Creating and building programs, with the rules that change their source and options. */
#include "base/hash.h"
#include "clc/tokens.h"
#include "opencl/api/callbacks.h"
#include "opencl/api/hooks.h"
#include "opencl/api/objects.h"
#include "opencl/compile/recovery.h"
#include "opencl/driver/devices.h"
#include "opencl/state/programs.h"
#include "policy/active_rules.h"
#include "policy/rule_edits.h"
#include "record/counters.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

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

/* Swaps the program for one with the source that the rules ask for, if they ask. */
static cl_program apply_source_rules(struct cl_call *call, cl_context context, cl_program original,
                                     struct text *source, uint64_t *fingerprint)
{
    struct device device;
    if (!device_of_context(call, context, RULE_REPLACE, &device) &&
        !device_of_context(call, context, RULE_SOURCE_FILE, &device))
        return original;
    *fingerprint = source_fingerprint(text_string(source));
    struct subject subject = {
        .device = &device.identity, .fingerprint = *fingerprint, .source = text_string(source)};
    SCOPED_TEXT(edited);
    if (!rules_edit_source(&subject, &edited))
        return original;
    const char *text = text_string(&edited);
    cl_program replacement = DRIVER(call, clCreateProgramWithSource)(context, 1, &text, NULL, NULL);
    if (!replacement)
        return original;
    DRIVER(call, clReleaseProgram)(original);
    text_truncate(source, 0);
    text_add(source, text);
    return replacement;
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
    /* The driver goes first, so that we never read arguments that it would have refused. */
    cl_program original =
        CALL_DRIVER(call, clCreateProgramWithSource, context, count, strings, lengths, status);
    if (!original)
        return NULL;
    SCOPED_TEXT(source);
    join_strings(&source, count, strings, lengths);
    uint64_t fingerprint = 0;
    cl_program handle = original;
    if (!source.failed && (rules_mention(RULE_REPLACE) || rules_mention(RULE_SOURCE_FILE)))
        handle = apply_source_rules(call, context, original, &source, &fingerprint);

    struct program *program = track(call, handle, context);
    if (program && (program->source = text_take(&source))) {
        program->form = PROGRAM_SOURCE;
        program->fingerprint = fingerprint;
        program->was_edited = handle != original;
    }
    return handle;
}

static void warn_if_rules_miss(struct cl_call *call, cl_context context,
                               const struct binary_identity *binary)
{
    static const enum rule_key need_source[] = {RULE_REPLACE, RULE_SOURCE_FILE, RULE_ADD_OPTIONS,
                                                RULE_REMOVE_OPTIONS};
    struct device device;
    for (size_t i = 0; i < COUNT_OF(need_source); i++) {
        if (rules_mention(need_source[i]) &&
            device_of_context(call, context, need_source[i], &device) &&
            !recovery_is_saved(binary) && trace_is_first("rules miss a binary"))
            log_line("a program came as a cached binary, which rules that change source or options "
                     "cannot reach. Empty the program's cache, or set OPENCV_OPENCL_CACHE_ENABLE=0 "
                     "or PYOPENCL_NO_CACHE=1.");
    }
}

cl_program cl_create_program_from_binary(struct cl_call *call, cl_context context, cl_uint count,
                                         const cl_device_id *devices, const size_t *sizes,
                                         const unsigned char **binaries, cl_int *statuses,
                                         cl_int *status)
{
    cl_program handle = CALL_DRIVER(call, clCreateProgramWithBinary, context, count, devices, sizes,
                                    binaries, statuses, status);
    struct program *program = handle ? track(call, handle, context) : NULL;
    if (!program || count == 0 || !(program->binaries = calloc(count, sizeof *program->binaries)))
        return handle;
    program->form = PROGRAM_BINARY;
    program->binary_count = count;
    program->is_from_pyopencl_cache =
        stack_is_in_python_file(origin_stack(&call->base.origin), "/pyopencl/cache.py");
    for (cl_uint i = 0; i < count; i++)
        program->binaries[i] =
            (struct binary_identity){devices[i], hash_bytes(0, binaries[i], sizes[i]), sizes[i]};
    warn_if_rules_miss(call, context, program->binaries);
    return handle;
}

static bool apply_option_rules(struct cl_call *call, struct program *program, cl_uint device_count,
                               const cl_device_id *devices, const char *options,
                               struct text *edited)
{
    if (!program || program->form != PROGRAM_SOURCE ||
        !(rules_mention(RULE_ADD_OPTIONS) || rules_mention(RULE_REMOVE_OPTIONS)))
        return false;
    size_t count = device_count;
    cl_device_id *all = devices ? NULL : context_devices(call, program->context, &count);
    bool is_edited = false;
    for (size_t i = 0; i < count && !is_edited; i++) {
        struct device device;
        device_identify(call, devices ? devices[i] : all[i], &device);
        struct subject subject = {.device = &device.identity,
                                  .fingerprint = program_fingerprint(program),
                                  .source = program->source};
        is_edited = rules_edit_options(&subject, options ? options : "", edited);
    }
    free(all);
    return is_edited;
}

static char *build_log(struct cl_call *call, cl_program handle)
{
    SCOPED_TEXT(log);
    size_t count;
    cl_context context = NULL;
    DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_device_id *devices = context_devices(call, context, &count);
    for (size_t i = 0; i < count && log.length == 0; i++)
        program_add_log(call, handle, devices[i], &log);
    free(devices);
    return text_take(&log);
}

static void record_build(struct cl_call *call, cl_program handle, const struct program *program,
                         const char *options, cl_int status, uint64_t start_ns)
{
    counter_add(COUNTER_BUILDING, clock_ns() - start_ns);
    bool has_failed = status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
    if (has_failed)
        call->detail = build_log(call, handle);
    if (!program || (status != CL_SUCCESS && !has_failed))
        return;
    counter_add_build(&call->base.origin, program->source ? hash_string(0, program->source) : 0,
                      options ? options : "", has_failed);
}

/* After the other codes a driver has not begun, and will not call back. */
static bool has_begun(cl_int status)
{
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
}

cl_int cl_build_program(struct cl_call *call, cl_program handle, cl_uint device_count,
                        const cl_device_id *devices, const char *options, program_callback callback,
                        void *data)
{
    /* Joined, since the callback may release the program. */
    struct program *program = program_join(handle);
    SCOPED_TEXT(edited);
    if (apply_option_rules(call, program, device_count, devices, options, &edited)) {
        options = text_string(&edited);
        program->was_edited = true;
    }
    /* Noted first, since the callback may launch. With kernels attached, no build can succeed. */
    bool can_build = program && !program_has_kernels(program);
    if (can_build)
        program_note_build(call, program, device_count, devices, options ? options : "");

    struct relay *relay = relay_program_callback(&callback, &data);
    uint64_t start_ns = clock_ns();
    cl_int status =
        CALL_DRIVER(call, clBuildProgram, handle, device_count, devices, options, callback, data);
    relay_finish(relay, has_begun(status));

    /* After a refused rebuild, or one that should have been, the options in force are unknown. */
    if (program && (can_build || has_begun(status)))
        program->is_in_doubt = can_build != has_begun(status) || (program->is_in_doubt && devices);
    record_build(call, handle, program, options, status, start_ns);
    if (program && program_leave(program))
        program_discard(call, program);
    return status;
}

cl_int cl_compile_program(struct cl_call *call, cl_program handle, cl_uint device_count,
                          const cl_device_id *devices, const char *options, cl_uint header_count,
                          const cl_program *headers, const char **header_names,
                          program_callback callback, void *data)
{
    struct program *program = program_join(handle);
    SCOPED_TEXT(edited);
    if (apply_option_rules(call, program, device_count, devices, options, &edited))
        options = text_string(&edited);
    struct relay *relay = relay_program_callback(&callback, &data);
    uint64_t start_ns = clock_ns();
    cl_int status = CALL_DRIVER(call, clCompileProgram, handle, device_count, devices, options,
                                header_count, headers, header_names, callback, data);
    relay_finish(relay, has_begun(status));
    record_build(call, handle, program, options, status, start_ns);
    if (program && program_leave(program))
        program_discard(call, program);
    return status;
}

cl_program cl_link_program(struct cl_call *call, cl_context context, cl_uint device_count,
                           const cl_device_id *devices, const char *options, cl_uint input_count,
                           const cl_program *inputs, program_callback callback, void *data,
                           cl_int *status)
{
    struct relay *relay = relay_program_callback(&callback, &data);
    cl_program handle = CALL_DRIVER(call, clLinkProgram, context, device_count, devices, options,
                                    input_count, inputs, callback, data, status);
    relay_finish(relay, has_begun(*status));
    /* A failed link may still give a program, to hold its log. */
    if (handle)
        track(call, handle, context);
    if (handle && *status != CL_SUCCESS)
        call->detail = build_log(call, handle);
    return handle;
}

static void note_binaries_taken(struct cl_call *call, struct program *program,
                                const unsigned char *const *binaries, size_t room)
{
    cl_program handle = (cl_program)program->entry.key;
    cl_device_id devices[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES];
    size_t count = MIN(room, program_binary_sizes(call, handle, devices, sizes));
    free(program->binaries);
    program->binaries = count > 0 ? calloc(count, sizeof *program->binaries) : NULL;
    program->binary_count = program->binaries ? count : 0;
    for (size_t i = 0; i < program->binary_count; i++) {
        if (binaries[i])
            program->binaries[i] = (struct binary_identity){
                devices[i], hash_bytes(0, binaries[i], sizes[i]), sizes[i]};
    }
}

/* A program that takes a binary is likely to bring it back on its next run, without the source. */
cl_int cl_get_program_info(struct cl_call *call, cl_program handle, cl_program_info name,
                           size_t size, void *value, size_t *needed)
{
    cl_int status = CALL_DRIVER(call, clGetProgramInfo, handle, name, size, value, needed);
    bool has_binaries = status == CL_SUCCESS && value && name == CL_PROGRAM_BINARIES;
    struct program *program = has_binaries ? program_find(handle) : NULL;
    if (program && program->source) {
        program_claim(program);
        note_binaries_taken(call, program, value, size / sizeof(void *));
        if (program->was_edited || program->decisions)
            recovery_save(program);
        program_yield(program);
    }
    return object_queried(status, name, size, value);
}
