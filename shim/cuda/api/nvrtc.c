/* Compilation at run time: the rules that change its options, and its log. */
#include "cuda/api/handlers.h"
#include "cuda/driver/devices.h"
#include "policy/active_rules.h"
#include "record/counters.h"
#include "record/influences.h"

struct edit {
    struct arena arena;
    struct subject subject;
    struct strings given;
    struct strings edited;
};

static void edit_options(void *context)
{
    struct edit *edit = context;
    for (size_t i = 0; i < edit->given.count; i++) {
        const char *option = edit->given.items[i];
        if (!option || !rules_take_out(&edit->subject, RULE_REMOVE_NVRTC_OPTIONS, option))
            ARENA_PUSH(&edit->arena, edit->edited, option);
    }
    FOR_EACH_RULE (rule, active_rules(), &edit->subject, RULE_ADD_NVRTC_OPTIONS) {
        influence_of_rule(rule, RULE_ADD_NVRTC_OPTIONS);
        for (size_t i = 0; i < rule->values[RULE_ADD_NVRTC_OPTIONS].count; i++)
            ARENA_PUSH(&edit->arena, edit->edited, rule->values[RULE_ADD_NVRTC_OPTIONS].items[i]);
    }
}

static void record_options(struct cuda_call *call, struct strings options)
{
    SCOPED_TEXT(joined);
    for (size_t i = 0; i < options.count; i++)
        text_printf(&joined, i > 0 ? " %s" : "%s", options.items[i]);
    counter_add_build(&call->base.origin, 0, text_string(&joined), false);
}

static void fetch_log(struct cuda_call *call, void *program)
{
    size_t size = 0;
    LIBRARY(call, nvrtcGetProgramLogSize, program, &size);
    char *room = text_extend(&call->log, size);
    if (room && size > 0)
        LIBRARY(call, nvrtcGetProgramLog, program, room);
}

int cuda_compile(struct cuda_call *call, void *program, int count, const char *const *options)
{
    struct device_identity identity;
    struct edit edit = {
        .subject.device = &identity,
        .given = {(const char **)options, options && count > 0 ? (size_t)count : 0}};
    struct strings used = edit.given;
    if ((size_t)count == used.count &&
        (rules_mention(RULE_ADD_NVRTC_OPTIONS) || rules_mention(RULE_REMOVE_NVRTC_OPTIONS))) {
        cuda_identify(call, cuda_place(call).device, &identity);
        used = arena_try(&edit.arena, edit_options, &edit) ? edit.edited : used;
        count = (int)used.count;
        options = used.items;
    }
    uint64_t start_ns = clock_ns();
    nvrtcCompileProgram_type *compile = call->base.binding->real;
    int status;
    AS_THE_PROGRAM(&call->base, status = compile(program, count, options));
    counter_add(COUNTER_BUILDING, clock_ns() - start_ns);
    if (status == GPU_SUCCESS)
        record_options(call, used);
    else
        fetch_log(call, program);
    arena_free(&edit.arena);
    return status;
}
