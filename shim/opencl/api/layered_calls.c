/*
 * A layer knows less than a preloaded library. Its return address may be the loader's or another
 * layer's, and the program's dlsym() and dlclose() are not its own. Each call makes up for both.
 */
#include "opencl/api/layered_calls.h"

#include "intercept/imports.h"
#include "intercept/start.h"
#include "opencl/driver/layers.h"
#include "runtime/locks.h"
#include "stack/stack_cache.h"

static bool notice_changes(const struct module *first, void *has_loaded)
{
    static unsigned long long loads; /* under LOCK_MODULES, as this is a search */
    static unsigned long long unloads;
    if (first->unloads != unloads)
        modules_epoch++;
    *(bool *)has_loaded = first->loads != loads;
    loads = first->loads;
    unloads = first->unloads;
    return true;
}

static uintptr_t programs_return_address(uintptr_t caller)
{
    /* The shim's own call, or one that it has entered already, and the loader has jumped here. */
    if (thread_state.place != IN_PROGRAM && module_holds(module_self(), caller))
        return caller;
    /* The stack cache may be half changed. With no address, nesting.c goes by the stack alone. */
    if (thread_state.place == IN_SHIM || locks_are_held() || locks_are_broken())
        return 0;
    KEEP_ERRNO;
    SCOPED_UNINTERRUPTED;
    start_once();
    bool has_loaded = false;
    modules_search(notice_changes, &has_loaded);
    if (has_loaded)
        imports_expect_new();
    return native_caller_beyond_forwarders(caller);
}

bool layered_call_arrive(struct call *call)
{
    if (!call->binding->library->is_beneath_layer)
        return thread_state.place != IN_PROGRAM || !layers_will_see(call->binding);
    call->origin.caller = programs_return_address(call->origin.caller);
    return true;
}
