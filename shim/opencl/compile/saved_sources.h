/* The source of each binary that a program has taken, for when it brings the binary back. */
#pragma once

#include "opencl/compile/built_source.h"

struct saved_source {
    struct built_source built;
    uint64_t compiler;  /* as in struct binary_identity, when the binary was taken */
    bool follows_rules; /* a rule changed its source or its options */
};

/* Keeps it on disk for later runs. The newest are also kept in memory, in case the disk fails. */
void saved_source_store(const struct binary_identity *binary, const struct saved_source *source);
/* The texts go into the arena. False if there is none. It never fails the arena. */
bool saved_source_load(struct arena *arena, const struct binary_identity *binary,
                       struct saved_source *source);
