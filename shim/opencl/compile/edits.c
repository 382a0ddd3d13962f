#include "opencl/compile/edits.h"

#include "clc/tokens.h"
#include "opencl/compile/recovery.h"
#include "opencl/driver/devices.h"
#include "policy/active_rules.h"
#include "policy/rule_edits.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

cl_program edits_apply_to_source(struct cl_call *call, cl_context context, cl_program original,
                                 struct text *source, uint64_t *fingerprint)
{
    if (source->failed || !(rules_mention(RULE_REPLACE) || rules_mention(RULE_SOURCE_FILE)))
        return original;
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

bool edits_apply_to_options(struct cl_call *call, struct program *program, cl_uint device_count,
                            const cl_device_id *devices, const char *options, struct text *edited)
{
    if (program->form != PROGRAM_SOURCE ||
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

void edits_warn_of_binary(struct cl_call *call, cl_context context,
                          const struct binary_identity *binary)
{
    static const enum rule_key need_source[] = {RULE_REPLACE, RULE_SOURCE_FILE, RULE_ADD_OPTIONS,
                                                RULE_REMOVE_OPTIONS};
    struct device device;
    for (size_t i = 0; i < COUNT_OF(need_source); i++) {
        if (rules_mention(need_source[i]) &&
            device_of_context(call, context, need_source[i], &device) &&
            !recovery_follows_rules(binary) && trace_is_first("rules miss a binary"))
            log_line(
                "a program came as a cached binary, which rules that change source or options "
                "cannot reach. Empty the program's cache, or set OPENCV_OPENCL_CACHE_ENABLE=0, "
                "PYOPENCL_NO_CACHE=1 or, for tinygrad, CCACHE=0.");
    }
}
