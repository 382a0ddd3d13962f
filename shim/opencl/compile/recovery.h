/* Finds the source of a program that came as a binary, from a cache of the program's or our own. */
#pragma once

#include "opencl/compile/built_source.h"

/* False if it is not found. Fails the arena if it is found, and cannot be read. */
bool recovery_find(struct arena *arena, const struct program *program, const struct build *build,
                   cl_device_id device, struct built_source *found);

/* Keeps the source of each binary that the program has taken, for when it brings one back. The
 * build must be locked. */
void recovery_save(struct program *program, struct build *build);
bool recovery_is_saved(const struct binary_identity *binary);
