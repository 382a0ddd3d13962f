/*
 * How each simulated board answers and refuses. Names and device limits are as users have reported
 * them. Kernel limits, and which kernel gets which, are assumed: none was measured on a board.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* When a driver compiles. */
enum compiler_stage {
    STAGE_BUILD = 1,
    STAGE_KERNEL,
    STAGE_LAUNCH,
};

struct profile {
    const char *name;
    const char *device; /* NULL keeps PoCL's own answers, but for the limits */
    const char *vendor;
    const char *driver;
    size_t vendor_id;
    size_t units;
    size_t group;
    size_t items[3];
    size_t kernel_limits[3]; /* a hash of the kernel's name picks one */
    size_t local_memory;
    size_t memory;
    int too_large; /* the code for a group over the kernel's limit */

    /* Off unless SIMBOARD asks, as in "coral,limit=224,units=4". */
    size_t limit;        /* for every kernel */
    size_t real_limit;   /* refuses above this, whatever it reports */
    size_t tight_limit;  /* for programs whose source has the word gpushim, as if they needed more
                            registers */
    size_t unrestricted; /* answers the same, but takes any launch: the reference for results */
    size_t silent;       /* takes a launch that is too large, and does not run it */
    size_t fragile;      /* the compiler rejects the shim's probe of #if branches */
    size_t crashes;      /* on a launch that is too large */
    size_t hangs;        /* likewise */
    size_t exhausted;    /* every launch fails with CL_OUT_OF_RESOURCES */
    size_t needs_local;  /* refuses a NULL local size if the kernel requires a size, as 1.2 says */
    size_t asynchronous; /* a build with a callback runs on another thread */
    size_t rebuilds;     /* accepts a build while kernels exist, and they keep their code */
    size_t compiler_crashes; /* at this stage, on a program whose source has the word gpushim */
    size_t compiler_exits;   /* likewise, by exit(1) */
};

enum {
    MIB = 1024 * 1024
};

/* clang-format off */
static const struct profile profiles[] = {
    {"coral", "Vivante OpenCL Device GC7000L.6214.0000", "Vivante Corporation", "OpenCL 1.2 V6.4.2.256507",
     0x564956, 1, 1024, {1024, 1024, 1024}, {256, 256, 256}, 32768, 256UL * MIB, .too_large = -54},
    {"vivante", "Vivante OpenCL Device GC7000 (simulated)", "Vivante Corporation", "OpenCL 1.2 simulated",
     0x564956, 4, 1024, {1024, 1024, 1024}, {224, 128, 448}, 32768, 256UL * MIB, .too_large = -54},
    {"midgard", "Mali-T860 (simulated)", "ARM", "1.2 simulated",
     0x13B5, 4, 256, {256, 256, 256}, {256, 128, 64}, 32768, 1024UL * MIB, .too_large = -5},
    {"adreno", "QUALCOMM Adreno (simulated)", "QUALCOMM", "OpenCL 1.2 simulated",
     0x5143, 2, 2048, {1024, 1024, 64}, {896, 896, 896}, 32768, 1024UL * MIB, .too_large = -54},
    {"videocore", "VideoCore IV GPU (simulated)", "Broadcom", "0.4 simulated",
     0x14E4, 1, 12, {12, 12, 12}, {12, 12, 12}, 32768, 128UL * MIB, .too_large = -54},
    {"pocl", NULL, NULL, NULL,
     0, 0, 4096, {4096, 4096, 4096}, {256, 256, 256}, 0, 0, .too_large = -54},
};
/* clang-format on */
