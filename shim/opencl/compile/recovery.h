/* Finds the source of a program that came as a binary, from a cache of the program's or our own. */
#pragma once

#include "opencl/compile/built_source.h"

/* False if it is not found. Fails the arena if it is found, and is in any doubt. */
bool recovery_find(struct arena *arena, const struct program *program, const struct build *build,
                   cl_device_id device, struct built_source *found);

/* The program has taken this binary of one of its builds, and may bring it back. */
void recovery_save(struct program *program, struct build *build,
                   const struct binary_identity *binary);
/* Whether the binary is known to come from a source or options that a rule had changed. */
bool recovery_follows_rules(const struct binary_identity *binary);
