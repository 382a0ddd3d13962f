/* What is known about each kernel object. */
#pragma once

#include "base/hash.h"
#include "opencl/driver/devices.h"
#include "opencl/state/arguments.h"
#include "opencl/state/programs.h"

/* A kernel of a rebuilt program, standing in for one of the program's. One thread uses it at a
 * time. */
struct stand_in {
    struct stand_in *next;
    const struct variant *variant;
    cl_kernel handle;
    _Atomic bool is_busy;
};

/* Never returned to malloc, so that a thread's shortcut to one can be checked without a lock. */
struct kernel {
    struct table_entry entry;
    const void *_Atomic live_handle; /* NULL while the record is spare */
    char *name;
    struct program *program; /* NULL if its creation was not seen */
    struct trace_kernel *record;
    struct arguments arguments;
    struct arguments execution_info;
    struct stand_in *_Atomic stand_ins;
};

enum {
    SHORTCUT_BITS = 3
};

extern PER_THREAD struct kernel *kernel_shortcuts[1 << SHORTCUT_BITS];

struct kernel *kernel_look_up(cl_kernel handle);

static inline struct kernel **kernel_shortcut(cl_kernel handle)
{
    return &kernel_shortcuts[hash_mix(0, (uintptr_t)handle) >> (64 - SHORTCUT_BITS)];
}

/* NULL unless this thread has found it lately. */
static inline struct kernel *kernel_if_recent(cl_kernel handle)
{
    struct kernel *kernel = *kernel_shortcut(handle);
    return handle && kernel && kernel->live_handle == handle ? kernel : NULL;
}

static inline struct kernel *kernel_find(cl_kernel handle)
{
    struct kernel *kernel = kernel_if_recent(handle);
    return kernel ? kernel : (*kernel_shortcut(handle) = kernel_look_up(handle));
}

/* Removes the record, which must then be discarded. */
struct kernel *kernel_take(cl_kernel handle);
/* Returns its program's record if that has no other user, as program_leave() does. */
struct program *kernel_discard(struct cl_call *call, struct kernel *kernel);

/* The driver's answer, to be freed by the caller. */
char *kernel_ask_name(struct cl_call *call, cl_kernel handle);
/* One that no other thread is using. The caller clears `is_busy` when done. May be NULL. */
struct stand_in *kernel_borrow_stand_in(struct cl_call *call, struct kernel *kernel,
                                        const struct variant *variant);

/* Notes that the event of a launch refers to each buffer among the arguments. */
void kernel_note_referrer(const struct kernel *kernel, struct object_link event);
/* What rules are matched against. `kernel` may be NULL. */
struct subject kernel_subject(const struct kernel *kernel, const struct device *device);
