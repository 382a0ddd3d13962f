/* The fold strategy's contact with the world: the tool, its cache, and the trace. */
#pragma once

#include "base/arena.h"
#include "formats/fold.h"

/* The fold back end of a plan context. */
const char *fold_with_tool(struct arena *arena, const char *kernel, const char *code,
                           const char *standard);
/* Keeps the code in the trace, for shimreport fold to fold elsewhere. */
void fold_defer(const char *kernel, uint64_t fingerprint, const char *code, const char *standard);
