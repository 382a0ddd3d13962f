/*
 * The code that a device's compiler sees. Conditions depend on macros that only that compiler
 * knows, so it is asked which branches it takes.
 */
#pragma once

#include "clc/tokens.h"

struct compiler {
    /* Builds `probe` with the program's options. Returns its kernels' names, with a space before
     * and after each, or NULL if it does not build. */
    const char *(*kernels_of)(struct arena *arena, const char *probe, void *context);
    void *context;
};

/* `source` has had its headers copied in. */
struct tokens preprocess(struct arena *arena, const char *source, const char *options,
                         struct compiler compiler);
