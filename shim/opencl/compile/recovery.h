/* Finds the source of a program that came as a binary, from a cache of the program's or our own. */
#pragma once

#include "opencl/state/programs.h"

/* Starts out zeroed. */
struct recovered {
    struct text source;
    struct text options;
    struct text folder;
    struct timespec time;
    uint64_t fingerprint; /* from before any rule's edit; 0 if there was none */
};

bool recovery_find(const struct program *program, cl_device_id device, struct recovered *found);
void recovered_free(struct recovered *found);

/* Keeps the source of each binary that the program has taken, for when it brings one back. */
void recovery_save(struct program *program);
bool recovery_is_saved(const struct binary_identity *binary);

/* Looks for this binary, built with `found->options`, and fills in the source. */
bool recover_from_opencv(const struct binary_identity *binary, struct recovered *found);
