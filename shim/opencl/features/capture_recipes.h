/* Keeps a recipe for each program that needs one, but only if GPUSHIM_CAPTURE is set. */
#pragma once

#include "clc/headers.h"
#include "opencl/state/programs.h"
#include "opencl/state/recipes.h"

/* The headers that clCompileProgram() is given. */
struct embedded_headers {
    cl_uint count;
    const cl_program *programs;
    const char **names;
};

/* Call these two once the driver has made the program. */
void recipe_keep_binaries(cl_program handle, cl_uint count, const cl_device_id *devices,
                          const size_t *sizes, const unsigned char **binaries);
void recipe_keep_il(cl_program handle, const void *il, size_t size);
/* Call these two before the driver, whose callback may use the result or release the inputs.
 * `source` is NULL unless it was compiled in place of the program's own. */
void recipe_keep_compiled(cl_program handle, const char *source, const char *options,
                          const struct embedded_headers *headers);
struct recipe *recipe_of_link(const char *options, cl_uint count, const cl_program *inputs);
/* Takes over the recipe. Either may be NULL. */
void recipe_give(struct program *program, struct recipe *recipe);

/* A source with its headers. It refers to the tree's texts, and does not copy them. */
struct recipe_unit recipe_unit_of_tree(struct arena *arena, const struct source_tree *tree,
                                       const char *options);
