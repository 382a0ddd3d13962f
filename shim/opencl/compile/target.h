/* The shim's own builds: variants and probes. Each is compiled once, and cached on disk. */
#pragma once

#include "opencl/driver/devices.h"
#include "opencl/state/builds.h"
#include "plan/plan.h"

/* Where the shim builds, and for which kernel: on one device of one of the program's contexts. */
struct build_target {
    struct cl_call *call;
    cl_context context;
    const struct device *device;
    const char *kernel;
    const char *options; /* the program's, which probes are built with */
    const char *source;  /* the program's, with its headers */
    uint64_t source_hash;
    struct variant *variant; /* a reference to the last that was found or built */
    struct text crash;       /* set to the reason once a crash mark has stopped a build */
};

void target_free(struct build_target *target);

/*
 * Finds the plan's variant of the locked build, or builds it, and leaves it in the target. `limits`
 * are those of its kernel, which may differ from the original's. Fails the arena if it does not
 * build.
 */
void target_build_variant(struct arena *arena, struct build_target *target, struct build *build,
                          const struct plan *plan, struct limits *limits);

/* A `kernels_of` for struct compiler, whose context is a build target. */
const char *target_probe(struct arena *arena, const char *probe, void *context);
