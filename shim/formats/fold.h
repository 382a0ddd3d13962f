/* What the shim, shimreport and gpushim-fold agree on. */
#pragma once

#include "base/hash.h"

#define FOLD_TOOL "gpushim-fold"
/* The first line of a folded kernel. Those of format 1 have none. */
#define FOLD_FORMAT "/* folded kernel, format 2 */\n"
/* What has to be put before one: the group that was asked for, and the items that run it. */
#define FOLD_SIZES                                                                  \
    "#define GPUSHIM_X %zu\n#define GPUSHIM_Y %zu\n#define GPUSHIM_Z %zu\n#define " \
    "GPUSHIM_PHYSICAL %zu\n"
/* What may be put there too: how many items the last group lacks in each dimension. */
#define FOLD_MISSING "#define GPUSHIM_MISSING(d) ((d) == 0 ? %zu : (d) == 1 ? %zu : %zu)\n"
#define FOLD_NONE_MISSING "#define GPUSHIM_MISSING(d) 0\n"
/* A folded kernel without these lines runs only even groups. */
#define FOLD_EVEN_BY_DEFAULT "#ifndef GPUSHIM_MISSING\n" FOLD_NONE_MISSING "#endif\n"
/* In a folded kernel whose physical items ask their own logical ones whether to go to a barrier. */
#define FOLD_TEST_OF_ITEMS "gpushim_any_runs(gpushim_state)"
/* The last line of a whole answer, and the start of a refusal. */
#define FOLD_ENDING "/* end of the folded kernel */\n"
#define FOLD_DECLINED "declined: "
/* How the reason starts if the source is at fault. */
#define FOLD_UNREADABLE "clang cannot read it"
/* Has the tool answer a probe of #if branches, as a device's compiler would. */
#define FOLD_PROBE "--probe"
/* The first line of a file from shimreport fold. It ties the file to one kernel, and to the
 * preprocessed source of its whole program, or else to its excerpt without lines. */
#define FOLD_HEADING "/* folded from %016llx */\n"

static inline unsigned long long fold_identity(const char *kernel, const char *code)
{
    return hash_string(hash_string(0, kernel), code);
}
