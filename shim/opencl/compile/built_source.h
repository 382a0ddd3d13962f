/* The text that a build compiled, with its headers copied in. */
#pragma once

#include "opencl/state/programs.h"

struct built_source {
    const char *text;
    const char *options;
    uint64_t fingerprint; /* of the program's own source, before any rule's edit */
    bool was_edited;
};

/* For a build that has a source. Fails the arena if the text is in any doubt. */
struct built_source built_source_of(struct arena *arena, struct program *program,
                                    struct build *build);
/* The same for a build that may still be running, so not for a repair. */
struct built_source built_source_so_far(struct arena *arena, struct program *program,
                                        const struct build *build);

/* Takes the snapshot, if the build needs one, just before the driver begins. */
void build_read_headers(struct build *build);
/* Checks, once, that the headers are still as they were when the build began. */
void build_settle(struct build *build);
