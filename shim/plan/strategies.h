/* The rungs that rewrite a program. Each fails the arena, with the reason, if it cannot be exact.
 */
#pragma once

#include "plan/planner.h"

/* `source` has had its headers copied in. */
void plan_virtualise(const struct refusal *refusal, const char *source, struct plan *plan);
void plan_rebuild(const struct refusal *refusal, const char *source, const struct section *rule,
                  struct plan *plan);

enum {
    /* No device has larger groups, and each item's turns take private memory. */
    MOST_FOLDED_ITEMS = 8192
};

/* With no tool and no rule, it sets only `code_to_fold`. */
void plan_fold(const struct refusal *refusal, struct tokens preprocessed, struct plan *plan);
