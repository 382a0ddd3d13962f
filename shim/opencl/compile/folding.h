/* The fold strategy's contact with the world: the tool, its cache, and the trace. */
#pragma once

#include "formats/fold.h"
#include "plan/plan.h"

/* The fold back end of a plan context. */
fold_back_end fold_with_tool;
/* Keeps the code in the trace, for shimreport fold to fold elsewhere. `kernel` is NULL for a whole
 * program. */
void fold_defer(const char *kernel, uint64_t fingerprint, const char *code, const char *standard);
