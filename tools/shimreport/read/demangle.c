#include "shimreport/read/demangle.h"

#include <stdlib.h>

/* The C++ runtime's, which has no C header. */
char *cxa_demangle(const char *name, char *buffer, size_t *length,
                   int *status) __asm__("__cxa_demangle");

const char *demangle(struct pool *pool, const char *name)
{
    int status;
    char *plain =
        name && g_str_has_prefix(name, "_Z") ? cxa_demangle(name, NULL, NULL, &status) : NULL;
    const char *kept = pool_string(pool, plain ? plain : name);
    free(plain);
    return kept;
}
