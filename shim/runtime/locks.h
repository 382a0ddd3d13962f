/*
 * Every lock in the shim. They are listed in one place so that fork() can wait for all. One may be
 * taken while holding another only in the order below. host.h has the rules.
 */
#pragma once

#include "runtime/host.h"
#include "runtime/thread_shards.h"

enum {
    KERNEL_SHARDS = 16,
    OBJECT_SHARDS = 32
};

enum lock {
    LOCK_VIRTUAL_MEMORY,  /* CUDA's physical memory, its mappings, and pools */
    LOCK_CUDA_GRAPHS,     /* the kernels of executable graphs */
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
    LOCK_QUEUE_TURNS,     /* the calls that enqueue, while launches may be split */
    LOCK_CRASH_MARKS,     /* the marks that this process has set */
    LOCK_CUDA_KERNELS,    /* the names of CUDA's kernels */
    LOCK_CAPTURES,        /* what has been captured, against the limits */
    LOCK_PROXIES,         /* containment's handles and their records */
    LOCK_USED_QUEUES,     /* the queues that those records refer to */
    LOCK_SWAP,            /* the free room in the files of contained buffers */
    LOCK_KERNEL_TABLE,    /* the kernels of every API, by handle: the first of KERNEL_SHARDS */
    LOCK_PENDING = LOCK_KERNEL_TABLE + KERNEL_SHARDS, /* pending launches: one for each shard */
    LOCK_BUDGET = LOCK_PENDING + THREAD_SHARDS,       /* the accounts and their charges */
    LOCK_OBJECTS,                                     /* the first of OBJECT_SHARDS */
    LOCK_PEAK = LOCK_OBJECTS + OBJECT_SHARDS,         /* raising the peak */
    LOCK_TIMELINE,                                    /* adding a sample */
    LOCK_TRACE,                                       /* creating the trace, and appending to it */
    LOCK_EARLY_LINES, /* the warnings from before the first GPU call */
    LOCK_COUNT,
    LOCK_ALREADY_HELD /* in place of one that the code beneath a signal handler has */
};

struct held_lock {
    enum lock lock;
    int uninterrupted; /* for uninterrupted_end() */
};

struct held_lock lock_acquire(enum lock lock);
void lock_release(const struct held_lock *held);
enum lock quick_lock_acquire(enum lock lock);
void quick_lock_release(const enum lock *held);

/* Holds a lock, uninterrupted, until the enclosing block ends. */
#define SCOPED_LOCK(which)      \
    ON_SCOPE_EXIT(lock_release) \
    __attribute__((unused)) const struct held_lock held = lock_acquire(which)
/* The same with no system call. The block must leave its data valid wherever it is cut. */
#define SCOPED_QUICK_LOCK(which)      \
    ON_SCOPE_EXIT(quick_lock_release) \
    __attribute__((unused)) const enum lock held = quick_lock_acquire(which)

/* Whether this thread holds a lock or waits for one. A signal handler must then touch nothing. */
bool locks_are_held(void);
/* Frees this thread's locks, whose blocks will never go on. */
void locks_abandon(void);
/* Whether one that was not quick had to be freed. Nothing that locks guard is then safe to use. */
bool locks_are_broken(void);

/* For fork.c. Each time is a reading of clock_ns(). */
/* Keeps other threads from their first lock until `until_ns`, and waits for those that have one. */
void locks_close_gate(uint64_t until_ns);
/* The same, for a second, and then for a moment at each lock. `until_ns` ends only this wait. */
void locks_bolt_gate(uint64_t until_ns);
/* Undoes both. A child also frees the others' locks, since it does not have their threads. */
void locks_open_gate(bool is_child);
