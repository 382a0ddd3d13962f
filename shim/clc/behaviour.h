/* What one kernel, with all that it calls, can observe of its work-group. Errs towards "more". */
#pragma once

#include "clc/builtins.h"
#include "clc/tokens.h"

struct behaviour {
    enum awareness awareness;
    const char *evidence; /* a clause such as "it uses barrier" */
    bool has_state;       /* the program has variables that a rebuilt one would not share */
};

/* `code` is preprocessed. */
struct behaviour behaviour_of(struct arena *arena, struct tokens code, const char *kernel);
