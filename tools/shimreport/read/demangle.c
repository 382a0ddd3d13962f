#include "shimreport/read/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or else its header declares one of its own */
#include <libiberty/demangle.h>
#include <stdlib.h>

bool is_mangled(const char *name)
{
    return name && (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R"));
}

const char *demangle(struct pool *pool, const char *name)
{
    char *plain =
        is_mangled(name) ? cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
    const char *kept = pool_string(pool, plain ? plain : name);
    free(plain);
    return kept;
}
