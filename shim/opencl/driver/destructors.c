/*
 * Some drivers accept a destructor callback, and never run it.
 * The program's own buffers cannot show which: a callback that does not come is also how a
 * leak looks. So each driver is given one buffer that nothing uses, which is released at once. The
 * driver is trusted from the moment that this buffer's callback runs, on whichever thread.
 */
#include "opencl/driver/destructors.h"

#include "runtime/locks.h"
#include "runtime/log.h"

#include <stdatomic.h>

enum {
    MOST_DRIVERS = 32
};

static struct trial {
    const void *_Atomic platform;
    _Atomic bool is_made;
    _Atomic bool has_passed;
} trials[MOST_DRIVERS];

static struct trial *trial_of(const void *platform)
{
    for (struct trial *trial = trials; trial < trials + MOST_DRIVERS; trial++) {
        const void *owner = trial->platform;
        if (!owner && atomic_compare_exchange_strong(&trial->platform, &owner, platform))
            return trial;
        if (owner == platform)
            return trial;
    }
    return NULL;
}

static void pass(cl_mem buffer, void *trial)
{
    (void)buffer;
    ((struct trial *)trial)->has_passed = true;
}

static void make_trial(struct cl_call *call, cl_mem memory, struct trial *trial)
{
    cl_context context = NULL;
    DRIVER(call, clGetMemObjectInfo)(memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem buffer = DRIVER(call, clCreateBuffer)(context, CL_MEM_READ_WRITE, 1, NULL, NULL);
    if (!buffer)
        return;
    DRIVER_OF(call, buffer, clSetMemObjectDestructorCallback)(buffer, pass, trial);
    DRIVER(call, clReleaseMemObject)(buffer);
    if (!atomic_exchange(&trial->is_made, true) && !trial->has_passed)
        log_detail("the driver has not said that it freed a test buffer. Until it does, memory "
                   "that it keeps after a release is not looked for.");
}

static bool driver_runs_destructors(struct cl_call *call, cl_mem memory)
{
    struct trial *trial = trial_of(platform_identity(call->base.binding->library, memory));
    if (trial && !trial->is_made)
        make_trial(call, memory, trial);
    return trial && trial->has_passed;
}

static void on_freed(cl_mem memory, void *object)
{
    KEEP_ERRNO;
    (void)memory;
    /* A signal handler may have freed it while this thread was in the ledger. */
    if (!locks_are_held())
        ledger_freed(object);
}

bool destructor_watch_free(struct cl_call *call, struct release release)
{
    cl_mem memory = (cl_mem)release.handle;
    return release.was_made_here && driver_runs_destructors(call, memory) &&
           DRIVER_OF(call, memory, clSetMemObjectDestructorCallback)(memory, on_freed,
                                                                     release.last) == CL_SUCCESS;
}
