#include "common/probe.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int channel;

void probe_begin(int descriptor)
{
    channel = descriptor;
}

void probe_send(const char *name, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&value, format, arguments) < 0)
        abort();
    va_end(arguments);
    for (char *at = value; (at = strchr(at, '\n'));)
        *at = ' ';
    dprintf(channel, "%s=%s\n", name, value);
    free(value);
}

_Noreturn void probe_finish(void)
{
    probe_send("finished", "1");
    _exit(0);
}

void *open_driver(const char *const *names, const char *symbol)
{
    for (const char *const *name = names; *name; name++) {
        /* Lazily, as an ICD Loader does: a vendor's library may name functions that it never calls.
         */
        void *library = dlopen(*name, RTLD_LAZY | RTLD_LOCAL);
        void *function = library ? dlsym(library, symbol) : NULL;
        Dl_info where;
        if (function && dladdr(function, &where)) {
            probe_send("library", "%s", where.dli_fname);
            return library;
        }
        if (name == names)
            probe_send("unloadable", "%s", dlerror());
    }
    return NULL;
}
