/* What the shim, shimreport and gpushim-fold agree on. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"

#define FOLD_TOOL "gpushim-fold"
/* The last line of a whole answer, and the start of a refusal. */
#define FOLD_ENDING "/* end of the folded kernel */\n"
#define FOLD_DECLINED "declined: "
/* The first line of a file from shimreport fold, which ties it to one kernel of one preprocessed
 * source. */
#define FOLD_HEADING "/* folded from %016llx */\n"

static inline unsigned long long fold_identity(const char *kernel, const char *code)
{
    return hash_string(hash_string(0, kernel), code);
}

struct folder {
    /* The tool's answer, or NULL if there is no tool. `standard` may be NULL. */
    const char *(*fold)(struct arena *arena, const char *kernel, const char *code,
                        const char *standard);
};
