/* What is known about each kernel object: its name, the builds that it came from, its arguments. */
#pragma once

#include "base/hash.h"
#include "opencl/driver/devices.h"
#include "opencl/state/arguments.h"
#include "opencl/state/programs.h"
#include "record/kernel_table.h"

/* A kernel of a variant, launched in place of one of the program's, by one thread at a time. */
struct variant_kernel {
    struct variant_kernel *next;
    struct variant *variant; /* a reference */
    cl_kernel handle;
};

struct kernel {
    struct kernel_entry entry;
    struct program *program;  /* NULL if its creation was not seen */
    struct build_set *builds; /* those that were in force when it was made */

    /* OpenCL leaves it to the program to set these from one thread at a time. */
    struct arguments arguments;
    struct arguments execution_info;
    bool had_unknown_setter;
    unsigned setters_epoch; /* when it was made; see linked.h */

    struct variant_kernel *idle_variants; /* last used first; under LOCK_VARIANTS */
    _Atomic uintptr_t legal_launches[4];  /* hashes of some that were within every limit */
    char name[];                          /* the entry's */
};

/* These two return the new record, or NULL when out of memory. */
struct kernel *kernel_made(cl_kernel handle, const char *name, cl_program program);
struct kernel *kernel_cloned(cl_kernel handle, const struct kernel *original);
/* The program has released its last reference. */
void kernel_released(struct cl_call *call, cl_kernel handle);

/* The record, which lasts as long as the caller's handle is valid; or NULL. */
struct kernel *kernel_find(cl_kernel handle);

/* One that no other thread is using, to keep until variant_kernel_return(). May be NULL. */
struct variant_kernel *variant_kernel_take(struct cl_call *call, struct kernel *kernel,
                                           struct variant *variant);
void variant_kernel_return(struct cl_call *call, struct kernel *kernel,
                           struct variant_kernel *taken);

/* Notes that the event of a launch refers to each buffer among the arguments. */
void kernel_note_referrer(const struct kernel *kernel, struct object_link event);
/* What rules are matched against. `kernel` may be NULL. */
struct subject kernel_subject(const struct kernel *kernel, const struct device *device);
