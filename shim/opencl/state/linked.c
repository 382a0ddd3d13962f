/*
 * A program on a board is often linked straight to the vendor's library, and calls extensions such
 * as clImportMemoryARM() like any other function. Their imports are redirected to our wrappers at
 * the first OpenCL call, which comes before any of them, since they all need a context.
 *
 * A plugin that is loaded later may make such calls before it is noticed. From then on, a handle
 * that looks released is reported only if the driver refuses it too.
 */
#include "opencl/state/linked.h"

#include "intercept/imports.h"
#include "policy/containment.h"
#include "runtime/locks.h"
#include "runtime/modules.h"

static _Atomic bool has_unseen_setter;
static _Atomic unsigned epoch;
static struct import_search searched; /* under LOCK_SETTERS */

struct visit {
    const struct cl_call *call;
    bool is_late;
};

static bool is_not_exported(const char *name)
{
    int id = opencl_function_named(name);
    if (id != NO_ROW)
        return !opencl_functions[id].is_exported;
    return opencl_is_setter(name) || opencl_is_extension(name);
}

static bool is_ours(const void *function)
{
    return module_holds(module_self(), (uintptr_t)function);
}

static void follow_import(const struct import *import, void *context)
{
    const struct visit *visit = context;
    void *real = import_target(import);
    if (!real || is_ours(real) || opencl_is_variable(real))
        return;
    void *wrapped =
        opencl_wrap(import->name, real, visit->call->base.binding->library, visit->call->wrappers);
    bool is_redirected = is_ours(wrapped) && import_redirect(import, wrapped);
    /* An address that is not only called through may have been copied already. */
    bool is_seen = is_redirected && import->is_call;
    if (!is_seen || opencl_function_named(import->name) == NO_ROW)
        containment_note_unwrapped(import->name);
    if (opencl_is_setter(import->name)) {
        epoch++;
        if (!is_seen)
            has_unseen_setter = true;
    } else if (!is_seen || visit->is_late) {
        cl_has_unseen_objects = true;
    }
}

static bool is_exported(const char *name)
{
    int id = opencl_function_named(name);
    return id != NO_ROW && opencl_functions[id].is_exported;
}

static bool is_opencls(const char *name)
{
    return is_exported(name) || is_not_exported(name);
}

/* A plugin that was opened with RTLD_DEEPBIND could give the driver a handle of containment's. */
static void visit_import(const struct import *import, void *context)
{
    const struct library *library = ((const struct visit *)context)->call->base.binding->library;
    if (!is_exported(import->name))
        follow_import(import, context);
    else if (import_may_lead_straight_to(import,
                                         library->defined[opencl_function_named(import->name)]))
        containment_note_unwrapped(import->name);
}

static struct import_search last_search(void)
{
    SCOPED_QUICK_LOCK(LOCK_SETTERS);
    return searched;
}

/* If memory runs out the epoch moves on, so that no kernel is trusted until a search succeeds. */
unsigned linked_follow(struct cl_call *call)
{
    const struct import_search last = last_search();
    struct import_search search = last;
    struct visit visit = {call, .is_late = search.modules > 0};
    if (!imports_visit(&search, "cl", LOAD(containment_is_on) ? is_opencls : is_not_exported,
                       visit_import, &visit))
        return ++epoch;
    if (search.loads != last.loads || search.unloads != last.unloads) {
        SCOPED_LOCK(LOCK_SETTERS);
        searched = search;
    }
    return epoch;
}

bool linked_has_unseen_setter(void)
{
    return has_unseen_setter;
}
