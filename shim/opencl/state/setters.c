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
#include "runtime/locks.h"
#include "runtime/modules.h"

#include <stdatomic.h>

#define SETTER_PREFIX "clSetKernel"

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
    /* Not clSetKernelArg_pfn, which is how loaders name a pointer to the function. */
    while (*name && *name != '_')
        name++;
    return !*prefix && !*name;
}

static void note_unknown_call(cl_kernel handle)
{
    /* A driver may carry out a setter that we follow by calling another. */
    if (call_is_internal(API_OPENCL))
        return;
    struct kernel *kernel = kernel_find(handle);
    if (kernel)
        kernel->had_unknown_setter = true;
    else if (handle)
        has_unseen_setter = true;
}

/* Its signature is unknown but for the kernel. Passing on more than it takes is harmless. */
#define UNKNOWN_PARAMETERS                                                             \
    cl_kernel kernel, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
        uintptr_t f, uintptr_t g, double x, double y

static uintptr_t forward_unknown(double ticket, UNKNOWN_PARAMETERS)
{
    uintptr_t (*setter)(UNKNOWN_PARAMETERS) = stub_of_ticket(ticket)->binding->real;
    uintptr_t result = setter(kernel, a, b, c, d, e, f, g, x, y);
    note_unknown_call(kernel);
    return result;
}

static bool is_ours(const void *function)
{
    return module_holds(module_self(), (uintptr_t)function);
}

static bool is_variable(const void *symbol)
{
    struct module module;
    return module_at((uintptr_t)symbol, &module) && !module_has_code_at(&module, (uintptr_t)symbol);
}

void *setter_wrap_unknown(void *real)
{
    if (is_ours(real) || is_variable(real))
        return real;
    struct binding model = binding_to(real);
    model.api = API_OPENCL;
    return setter_check_wrapped(stub_for(&model, forward_unknown));
}

void *setter_check_wrapped(void *function)
{
    if (function && !is_ours(function))
        has_unseen_setter = true;
    return function;
}

static bool is_not_exported(const char *name)
{
    int id = opencl_function_named(name);
    return id == NO_ROW ? setter_is_named(name) : !opencl_functions[id].is_exported;
}

static void follow_import(const struct import *import, void *context)
{
    const struct cl_call *call = context;
    void *real = import_target(import);
    if (!real || is_ours(real) || is_variable(real))
        return;
    void *wrapped =
        opencl_function_named(import->name) == NO_ROW
            ? setter_wrap_unknown(real)
            : opencl_wrap(import->name, real, call->base.binding->library, call->wrappers);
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
