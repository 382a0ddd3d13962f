/*
 * A variant is launched with the arguments in the kernel's record, so the record must be complete.
 * A function whose name starts with clSetKernel reaches the program in one of four ways:
 *
 *   - We export it. These are the core functions.
 *   - It is looked up, and api.def has it. The program gets our wrapper.
 *   - It is looked up, and is unknown. The program gets a forwarder, which flags the one kernel.
 *   - The program is linked with a vendor's export. Its import is redirected to the wrapper or to a
 *     forwarder, before the first kernel is handed out. See linked.h.
 *
 * If any of that fails, no kernel in the process is rebuilt. Nor is one if the shim is only a
 * layer, and some library exports such a function, which dlsym() would hand out unseen.
 */
#include "opencl/state/setters.h"

#include "opencl/state/linked.h"
#include "opencl/state/unseen.h"

static _Atomic bool has_unseen_setter;

void setters_note_unlisted_call(cl_kernel handle)
{
    struct kernel *kernel = kernel_find(handle);
    if (kernel)
        kernel->had_unknown_setter = true;
    else if (handle)
        has_unseen_setter = true;
}

void setters_note_unwrapped(const char *name)
{
    if (opencl_is_setter(name))
        has_unseen_setter = true;
}

const char *setters_doubt(struct cl_call *call, const struct kernel *kernel)
{
    if (kernel->had_unknown_setter)
        return "an unknown extension has set its arguments";
    if (linked_follow(call) != kernel->setters_epoch)
        return "a library that was loaded after it was made may have set its arguments unseen";
    if (has_unseen_setter || linked_has_unseen_setter() || unseen_has_setter())
        return "the program can set its arguments in a way that is not seen";
    return NULL;
}
