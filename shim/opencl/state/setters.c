/*
 * A variant is launched with the arguments in the kernel's record, so the record must be complete.
 * A function whose name starts with clSetKernel reaches the program in one of four ways:
 *
 *   - We export it. These are the core functions.
 *   - It is looked up, and api.def has it. The program gets our wrapper.
 *   - It is looked up, and is unknown. The program gets a forwarder, which flags the one kernel.
 *   - The program is linked with a vendor's export. Its import is redirected to the wrapper or to a
 *     forwarder, before the first kernel is handed out.
 *
 * If any of that fails, no kernel in the process is rebuilt.
 */
#include "opencl/state/setters.h"

#include "intercept/imports.h"
#include "intercept/libraries.h"
#include "runtime/locks.h"
#include "runtime/modules.h"

#include <stdatomic.h>

#define SETTER_PREFIX "clSetKernel"

/* Its signature is unknown but for the kernel. Passing on more words than it takes is harmless. */
#define UNKNOWN_PARAMETERS                                                             \
    cl_kernel kernel, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
        uintptr_t f, uintptr_t g
typedef uintptr_t unknown_setter(UNKNOWN_PARAMETERS);

#define FOR_EACH_FORWARDER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
enum {
    FORWARDERS = 8
};

static unknown_setter *_Atomic unknown_setters[FORWARDERS];
static _Atomic bool has_unseen_setter;
static _Atomic unsigned epoch;
static struct import_search searched; /* under LOCK_SETTERS */

UNSANITIZED bool setter_is_named(const char *name)
{
    const char *prefix = SETTER_PREFIX;
    while (*prefix && *prefix == *name) {
        prefix++;
        name++;
    }
    return !*prefix;
}

static void note_unknown_call(cl_kernel handle)
{
    /* A driver may carry out a setter that we follow by calling another. */
    if (call_in_progress.library)
        return;
    struct kernel *kernel = kernel_find(handle);
    if (kernel)
        kernel->had_unknown_setter = true;
    else if (handle)
        has_unseen_setter = true;
}

/* The call comes first, so that floating-point arguments are still in their registers. */
#define DEFINE_FORWARDER(slot)                                                 \
    static uintptr_t forward_##slot(UNKNOWN_PARAMETERS)                        \
    {                                                                          \
        uintptr_t result = unknown_setters[slot](kernel, a, b, c, d, e, f, g); \
        note_unknown_call(kernel);                                             \
        return result;                                                         \
    }
FOR_EACH_FORWARDER(DEFINE_FORWARDER)

#define LIST_FORWARDER(slot) forward_##slot,
static unknown_setter *const forwarders[] = {FOR_EACH_FORWARDER(LIST_FORWARDER)};
_Static_assert(COUNT_OF(forwarders) == FORWARDERS, "one forwarder for each slot");

static bool is_ours(const void *function)
{
    return module_holds(module_self(), (uintptr_t)function);
}

void *setter_wrap_unknown(void *real)
{
    if (is_ours(real))
        return real;
    for (size_t i = 0; i < FORWARDERS; i++) {
        unknown_setter *held = NULL;
        if (atomic_compare_exchange_strong(&unknown_setters[i], &held, real) || held == real)
            return forwarders[i];
    }
    has_unseen_setter = true;
    return real;
}

void *setter_check_wrapped(void *function)
{
    if (function && !is_ours(function))
        has_unseen_setter = true;
    return function;
}

static bool is_not_exported(const char *name)
{
    size_t function = api_find(&opencl_api, name);
    return function == opencl_api.count || !opencl_api.functions[function].is_exported;
}

static void follow_import(const struct import *import, void *context)
{
    const struct cl_call *call = context;
    void *real = import_target(import);
    if (!real || is_ours(real))
        return;
    size_t function = api_find(&opencl_api, import->name);
    void *wrapped = function < opencl_api.count
                        ? library_bind(&opencl_api, function, real, call->base.library)
                        : setter_wrap_unknown(real);
    epoch++;
    if (!import->is_call || !is_ours(wrapped) || !import_redirect(import, wrapped))
        has_unseen_setter = true;
}

static struct import_search last_search(void)
{
    SCOPED_LOCK(LOCK_SETTERS);
    return searched;
}

/* If memory runs out the epoch moves on, so that no kernel is trusted until a search succeeds. */
unsigned setters_follow_imports(struct cl_call *call)
{
    struct import_search search = last_search();
    if (!imports_visit(&search, SETTER_PREFIX, is_not_exported, follow_import, call))
        return ++epoch;
    SCOPED_LOCK(LOCK_SETTERS);
    searched = search;
    return epoch;
}

const char *setters_doubt(struct cl_call *call, const struct kernel *kernel)
{
    if (kernel->had_unknown_setter)
        return "an unknown extension has set its arguments";
    if (setters_follow_imports(call) != kernel->setters_epoch)
        return "a library that was loaded after it was made may have set its arguments unseen";
    return has_unseen_setter ? "the program can set its arguments in a way that is not seen" : NULL;
}
