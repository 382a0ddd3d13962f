#include "opencl/driver/empty_slots.h"

#include "opencl/driver/overrides.h"
#include "record/answers.h"

static const struct {
    int id;
    int version;
    size_t slot;
} functions[] = {
#define SINCE(name, version, slot) {ID_##name, version, slot},
#include "opencl/driver/versions.def"
#undef SINCE
};

void empty_slots_record(struct cl_call *call, cl_device_id device, const char *version)
{
    const struct library *library = call->base.binding->library;
    bool has_table = platform_identity(library, device) != library;
    SCOPED_TEXT(list);
    for (size_t i = 0; has_table && i < COUNT_OF(functions); i++) {
        int id = functions[i].id;
        if (platform_function(library, device, id, functions[i].version, functions[i].slot) ==
            override_that_fails(id))
            text_printf(&list, " %s=%d.%d", opencl_functions[id].call.name,
                        functions[i].version / 10, functions[i].version % 10);
    }
    answer_record((struct trace_answer){.kind = ANSWER_EMPTY_SLOTS}, text_string(&list), version);
}
