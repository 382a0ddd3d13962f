/*
 * The programs that the shim has built for itself. Each belongs to one build of the program's, and
 * lasts while a decision or a kernel refers to it.
 */
#pragma once

#include "base/hash_table.h"
#include "base/text.h"
#include "opencl/driver/call.h"

struct build;

struct variant_place {
    const struct build *build;
    cl_context context;
    cl_device_id device;
};

struct variant {
    struct variant_place place;
    cl_program handle;
    __typeof__(&clReleaseProgram) release;
    cl_uint context_references; /* how many the driver counts for it */
    struct text key;            /* all that shaped it, besides its place */
    struct text source;         /* these two are kept only for captures */
    struct text options;

    /* Under LOCK_VARIANTS. */
    size_t references;
    uint64_t hash;
    UT_hash_handle hh;
};

/* Takes over a variant on the heap, and gives the caller its one reference. NULL if that fails. */
struct variant *variant_add(struct variant *variant);
/* A new reference to the variant, or NULL if there is none. */
struct variant *variant_find(struct variant_place place, const struct text *key);
/* These two take NULL. */
struct variant *variant_ref(struct variant *variant);
void variant_unref(struct variant *variant);
/* How many references to a context are ours, and so not for the program to see. */
cl_uint variants_references(cl_context context);
