/*
 * A function can be lacked in two ways.
 *
 * - An ICD Loader exports it, and would jump through the driver's empty slot. No working program
 *   can depend on that, so the call is always emulated, or fails with CL_INVALID_OPERATION.
 * - The library has no such symbol. Programs test for that and take another path, so the function
 * is offered only by a rule. Until then a lookup finds nothing, and a linked call fails.
 *
 * Only the driver's function is replaced. Its handler still runs, so objects and events are tracked
 * as usual. The trace says what became of each function, and rules suggest reads that.
 */
#include "opencl/emulate/emulate.h"

#include "intercept/linker.h"
#include "intercept/start.h"
#include "opencl/driver/overrides.h"
#include "opencl/emulate/emulations.h"
#include "policy/active_rules.h"
#include "record/answers.h"

static void *const emulations[OPENCL_FUNCTION_COUNT] = {
#define EMULATED(name) [ID_##name] = emulated_##name,
#include "opencl/emulate/emulations.def"
#undef EMULATED
};

RARE static void record(int id, enum trace_lack outcome)
{
    answer_record(
        (struct trace_answer){.kind = ANSWER_LACKED, .told = {outcome, emulations[id] != NULL}},
        opencl_functions[id].call.name, NULL);
}

/* A lookup comes before any device is known. */
static bool is_offered(int id)
{
    static const struct device_identity no_device;
    return rules_take_out(&(struct subject){.device = &no_device}, RULE_OFFER_FUNCTIONS,
                          opencl_functions[id].call.name);
}

static const struct library *library_of(void *sibling)
{
    struct binding binding = binding_to(sibling);
    return sibling && opencl_describe(&binding, OPENCL_SIBLING) ? binding.library : NULL;
}

/* The binding of a linked function that nothing defines is the call's own, and has no library. */
static bool find_library(struct cl_call *call)
{
    if (call->base.binding->real)
        return true;
    const struct library *library =
        library_of(linker_definition(OPENCL_SIBLING, call->base.origin.caller));
    if (library)
        call->base.room.library = library;
    return library != NULL;
}

RARE static enum trace_lack judge_missing_symbol(struct cl_call *call, int id)
{
    if (!emulations[id] || !find_library(call))
        return LACK_FAILED;
    return is_offered(id) ? LACK_EMULATED : LACK_NOT_OFFERED;
}

void emulate_if_lacked(struct cl_call *call, int id)
{
    const struct library *library = call->base.binding->library;
    enum trace_lack outcome;
    if (call->real == override_that_fails(id))
        outcome = judge_missing_symbol(call, id);
    else if (call->real == library->defined[id] && platform_slot_is_empty(library, call->owner, id))
        outcome = emulations[id] ? LACK_EMULATED : LACK_FAILED;
    else
        return;
    record(id, outcome);
    call->real = outcome == LACK_EMULATED ? emulations[id] : override_that_fails(id);
}

bool emulate_may_offer(const char *name)
{
    int id = opencl_function_named(name);
    return id != NO_ROW && function_version(id) > OPENCL_1_0 && !opencl_is_extension(name);
}

/* This starts the shim: a program that gives up here would otherwise leave no trace to cure. */
void *emulate_offer(const char *name, void *sibling, wrapper_table wrappers)
{
    int id = opencl_function_named(name);
    start_once();
    if (!is_offered(id)) {
        record(id, LACK_NOT_OFFERED);
        return NULL;
    }
    struct binding model = binding_to(override_that_fails(id));
    model.library = library_of(sibling);
    return model.library && opencl_describe(&model, name) ? stub_for(&model, wrappers[id]) : NULL;
}
