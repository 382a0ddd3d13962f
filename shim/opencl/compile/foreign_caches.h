/* The caches of other libraries, where the source of a binary can be found. */
#pragma once

#include "opencl/state/builds.h"

/* Each returns the source of `binary` with its headers, or NULL. `build` is the binary's. */
const struct source_tree *recover_from_opencv(struct arena *arena, const struct build *build,
                                              const struct binary_identity *binary);
const struct source_tree *recover_from_pyopencl(struct arena *arena, const struct build *build,
                                                const struct binary_identity *binary);
/* tinygrad compiles with no options. */
const struct source_tree *recover_from_tinygrad(struct arena *arena,
                                                const struct binary_identity *binary);
