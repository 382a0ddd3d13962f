/* What the shim's dlsym() needs of each family of APIs. */
#pragma once

#include "base/base.h"

struct interceptor {
    /* It must be UNSANITIZED and call no library: a sanitizer calls dlsym() before it has started.
     */
    bool (*claims)(const char *name);
    /* What to hand the program in place of `real`. */
    void *(*wrap)(const char *name, void *real);
};

/* Ends with an empty one. It is in shim/interceptors.c, which alone knows every API. */
extern const struct interceptor interceptors[];
