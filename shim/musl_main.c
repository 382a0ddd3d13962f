/*
 * musl tells an exit handler nothing, and its own call of exit() after main() cannot be redirected.
 * So there the shim starts main() itself, to see what it returns. intercept/exits.c sees the rest.
 */
#include "intercept/linker.h"
#include "runtime/exiting.h"

#ifndef __GLIBC__

typedef int main_function(int count, char **arguments, char **environment);
typedef int start_function(main_function *main, int count, char **arguments, void *init, void *fini,
                           void *linkers_fini);

EXPORTED start_function start_main __asm__("__libc_start_main");

static main_function *programs_main;

static int run_main(int count, char **arguments, char **environment)
{
    int status = programs_main(count, arguments, environment);
    exiting_note_status(status);
    return status;
}

int start_main(main_function *main, int count, char **arguments, void *init, void *fini,
               void *linkers_fini)
{
    start_function *next = linker_next_function("__libc_start_main");
    programs_main = main;
    return next(run_main, count, arguments, init, fini, linkers_fini);
}

#endif
