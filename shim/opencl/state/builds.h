/*
 * One record for each time that a program is built.
 *
 * A record says what was compiled: the source, the options, the headers as they were, and the
 * devices. None of that changes once the record is in a program's set. A kernel pins the set that
 * was in force when it was made, so a later build or an edited header cannot reach its repairs.
 *
 * Analyses, decisions and variants hang off the record, and end with it at the latest.
 */
#pragma once

#include "clc/headers.h"
#include "formats/trace.h"
#include "opencl/state/analyses.h"
#include "opencl/state/decisions.h"
#include "runtime/claims.h"

#define BUILD_FAILED "the last build of its program failed"

struct binary_identity {
    cl_device_id device;
    uint64_t hash;
    size_t size;
    uint64_t compiler; /* driver_hash_compiler(), when the program took or brought the binary */
};

struct binaries {
    struct binary_identity *items;
    size_t count;
};

/* A source and its headers at one moment. */
struct snapshot {
    struct arena arena;
    const struct source_tree *tree; /* NULL if that failed; the arena has the reason */
};

struct build {
    _Atomic size_t references;

    char *source;  /* NULL unless the program came as source */
    char *options; /* NULL unless this is a clBuildProgram() */
    char *folder;  /* the working folder, where headers may depend on it; otherwise NULL */
    struct snapshot headers;  /* taken only if there are both a source and a folder */
    bool options_were_edited; /* by a rule */
    cl_device_id *devices;
    size_t device_count;             /* 0 stands for every device */
    struct trace_build_times *times; /* NULL unless the program asked for this build */
    struct text kept_answers;        /* empty unless it came from the build cache */

    /* What is learnt when the driver has finished. */
    bool was_added; /* to its program; under LOCK_PROGRAMS */
    _Atomic bool is_settled;
    const char *_Atomic doubt; /* why the driver's code may not be what the record says */

    /* Changed under build_lock(). Decisions may be read without it. */
    struct decisions decisions;
    struct device_analysis *analyses;
    _Atomic uint64_t locked_by;
};

/* The builds that are in force, newest first. A set never changes. */
struct build_set {
    _Atomic size_t references;
    size_t count;
    struct build *items[];
};

/* Copies its arguments, any of which may be NULL. NULL when out of memory. */
struct build *build_new(const char *source, const char *options, size_t device_count,
                        const cl_device_id *devices);
struct build *build_ref(struct build *build);
void build_unref(struct build *build);

/*
 * Waits until no other thread is adding analyses or decisions. claim_undo() unlocks it.
 * The claim has no object if waiting could be for ever: in a handler that has interrupted the shim.
 */
struct claim build_lock(struct build *build);

/* A set of `build`, and those of `older` that it does not replace. NULL when out of memory. */
struct build_set *build_set_with(const struct build_set *older, struct build *build);
/* The build that counts for a device. These four take NULL as the empty set. */
struct build *build_set_find(const struct build_set *set, cl_device_id device);
struct build *build_set_newest(const struct build_set *set);
struct build_set *build_set_ref(struct build_set *set);
void build_set_unref(struct build_set *set);

/* NULL if there is none for this device. */
const struct binary_identity *binaries_find(const struct binaries *binaries, cl_device_id device);
/* Adds one, or replaces the one for its device. False when out of memory. */
bool binaries_put(struct binaries *binaries, struct binary_identity binary);
