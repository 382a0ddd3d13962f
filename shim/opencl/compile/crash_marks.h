/* Marks on disk that stop the shim from repeating a build which killed a process. */
#pragma once

#include "base/text.h"
#include "runtime/claims.h"

struct crash_mark {
    struct claim file; /* with no object unless the mark is set */
};

/* Declares a mark that is not set, and that is cleared when its block ends. */
#define SCOPED_CRASH_MARK(name) ON_SCOPE_EXIT(crash_mark_clear) struct crash_mark name = {0}

/* `activity` completes "it was ...". If the cache cannot be written, there is no mark. */
void crash_mark_set(struct crash_mark *mark, const struct text *key, const char *activity);
void crash_mark_clear(struct crash_mark *mark);

/* If a process ended with a mark set for `key`, appends what is known as a clause. */
bool crash_mark_explain(const struct text *key, struct text *reason);

#define CRASH_MARK_ADVICE "If it was only interrupted, or to try again anyway, delete that file"
