/*
 * Every mutex in the shim. They are listed in one place so that fork() can take them all. One may
 * be taken while holding another only in the order below, and none is held across a call to a
 * driver.
 */
#pragma once

#include "base/base.h"

enum {
    OBJECT_SHARDS = 32
};

enum lock {
    LOCK_VIRTUAL_MEMORY,  /* CUDA's physical memory and its mappings */
    LOCK_ROUTES,          /* the exported stubs' routes */
    LOCK_STUBS,           /* the spare stubs */
    LOCK_BINDINGS,        /* the list of bindings */
    LOCK_LIBRARIES,       /* the OpenCL libraries */
    LOCK_MODULES,         /* a walk of the loaded modules */
    LOCK_IMPORTS,         /* a page's protection, while an import is redirected */
    LOCK_SETTERS,         /* how far the search for imported extensions has come */
    LOCK_LINKS,           /* entering a linked program in the ledger */
    LOCK_COMMAND_BUFFERS, /* the launches that each holds */
    LOCK_PROGRAMS,        /* OpenCL's programs, and the builds in force */
    LOCK_DECISIONS,       /* each build's table of decisions */
    LOCK_VARIANTS,        /* the table of variants, and each kernel's idle variant kernels */
    LOCK_PROFILED_QUEUES, /* the queues whose profiling is hidden */
    LOCK_DISGUISES,       /* the events and queues that stand for others */
    LOCK_SPLIT_EVENTS,    /* the events of split launches */
    LOCK_SAVED_SOURCES,   /* the sources of the binaries that were taken last */
    LOCK_CRASH_MARKS,     /* the marks that this process has set */
    LOCK_CUDA_KERNELS,    /* the names of CUDA's kernels */
    LOCK_CAPTURES,        /* what has been captured, against the limits */
    LOCK_KERNEL_TABLE,    /* the kernels of every API, by handle */
    LOCK_PENDING,         /* the launches that no wait has covered */
    LOCK_BUDGET,          /* the accounts and their charges */
    LOCK_OBJECTS,         /* the first of OBJECT_SHARDS */
    LOCK_PEAK = LOCK_OBJECTS + OBJECT_SHARDS, /* raising the peak */
    LOCK_TIMELINE,                            /* adding a sample */
    LOCK_TRACE,                               /* creating the trace, and appending to it */
    LOCK_COUNT
};

enum lock lock_acquire(enum lock lock);
void lock_release(const enum lock *lock);

/* Holds a lock until the enclosing block ends. */
#define SCOPED_LOCK(which) \
    ON_SCOPE_EXIT(lock_release) __attribute__((unused)) const enum lock held = lock_acquire(which)
