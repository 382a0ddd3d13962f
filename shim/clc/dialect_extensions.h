/* Finds the code that needs an extension which the device lacks, and leaves it out. */
#pragma once

#include "clc/dialect.h"

/* `extensions` is the device's list, and `code` is preprocessed, in all of these. */

/* The extension that a directive, without its #, enables or disables, if the device lacks it. */
const char *extension_missing_in(struct arena *arena, const char *directive,
                                 const char *extensions);
/* Adds, once each, the extensions that the code asks for or uses, and that the device lacks. */
void extensions_add_missing(struct arena *arena, struct tokens code, const char *extensions,
                            struct strings *missing);

/* Whether it adds a floating-point type, whose size the host and the kernel must agree on. */
bool extension_adds_type(const char *name);
/*
 * The other macros in `source`, which is not preprocessed, that a device with the missing
 * extensions may define.
 */
struct strings extensions_doubtful_macros(struct arena *arena, struct tokens source,
                                          struct strings missing);

struct pruning {
    struct arena *arena;
    const char *extensions;
    struct strings missing;
    bool literals_are_floats;
    struct omissions omissions; /* a result */
};

/* Fails the arena if kernels were left out and none remains. */
struct tokens extensions_prune(struct pruning *pruning, struct tokens code);
