/* Makes sure that no argument of a kernel is set behind the shim's back, or knows when one was. */
#pragma once

#include "opencl/state/kernels.h"

/* Whether a function of this name sets something on a kernel. Safe before a sanitizer starts. */
bool setter_is_named(const char *name);

/* What to hand the program in place of a setter that api.def does not have. */
void *setter_wrap_unknown(void *real);
/* Looks at a setter that is about to be handed out, in case it could not be wrapped. Returns it. */
void *setter_check_wrapped(void *function);

/*
 * Redirects the setters that new modules were linked with, and that the shim does not export.
 * Returns a number that changes each time. A kernel from before a change may have been set unseen.
 */
unsigned setters_follow_imports(struct cl_call *call);

/* Why the kernel's record may lack an argument, as a literal. NULL if it is complete. */
const char *setters_doubt(struct cl_call *call, const struct kernel *kernel);
