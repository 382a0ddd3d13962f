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
    struct text crash;   /* set to the reason once a crash mark has stopped a build */
};

/*
 * Finds the plan's variant in the locked build, or adds it. `limits` are those of its kernel, which
 * may differ from the original's. Fails the arena if it does not build.
 */
const struct variant *target_build_variant(struct arena *arena, struct build_target *target,
                                           struct build *build, const struct plan *plan,
                                           struct limits *limits);

/* A `kernels_of` for struct compiler, whose context is a build target. */
const char *target_probe(struct arena *arena, const char *probe, void *context);
