/*
 * What a capture needs of a program that was not built from source in one step: its binary, or the
 * units that were compiled and linked into it. A program has one only while launches are captured.
 */
#pragma once

#include "formats/capture.h"
#include "formats/opencl_types.h"

#include <stdlib.h>

struct recipe_unit {
    struct capture_unit unit;
    cl_device_id device; /* of a binary; otherwise NULL */
    CAPTURE_LIST(struct capture_header) headers;
};

struct recipe {
    struct arena arena; /* holds all the rest */
    CAPTURE_LIST(struct recipe_unit) units;
    const char *link_options; /* NULL unless it was linked */
    const char *problem;      /* why it is incomplete */
    uint64_t hash;
};

static inline void recipe_free(struct recipe *recipe)
{
    if (recipe)
        arena_free(&recipe->arena);
    free(recipe);
}
