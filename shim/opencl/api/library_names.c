#include "opencl/api/library_names.h"

#include "intercept/library_search.h"
#include "intercept/start.h"
#include "policy/active_rules.h"
#include "record/answers.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

UNSANITIZED bool library_name_is_opencl(const char *name)
{
    const char *file = name;
    for (const char *at = name; *at; at++)
        file = *at == '/' ? at + 1 : file;
    const char *stem = "libOpenCL.so";
    while (*stem && *stem == *file) {
        stem++;
        file++;
    }
    return !*stem;
}

static const char *installed_name(void)
{
    static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (library_is_installed(names[i]))
            return names[i];
    }
    return NULL;
}

/* Such a miss counts as the process's first GPU call, since it may well be its last. */
const char *library_name_to_open(const char *name, uintptr_t caller)
{
    KEEP_ERRNO;
    const char *installed = library_is_missing(name, caller) ? installed_name() : NULL;
    if (!installed)
        return name;
    start_once();
    static const struct device_identity no_device;
    if (!rules_take_out(&(struct subject){.device = &no_device}, RULE_SUPPLY_LIBRARY, name)) {
        answer_record((struct trace_answer){.kind = ANSWER_NO_LIBRARY}, name, installed);
        return name;
    }
    if (trace_is_first(name))
        log_line("opening %s in place of %.200s, which is missing.", installed, name);
    return installed;
}
