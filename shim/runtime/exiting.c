#include "runtime/exiting.h"

#include <stdlib.h>

static _Atomic int noted_status = STATUS_UNKNOWN;

void exiting_note_status(int status)
{
    noted_status = status & 0xFF;
}

#ifdef __GLIBC__

static void run(int status, void *handler)
{
    ((exit_handler *)handler)(status & 0xFF);
}

void exiting_add_handler(exit_handler *handler)
{
    on_exit(run, handler);
}

/* A handler that is added now runs last. atexit() would tie it to this library, and run it now. */
void exiting_run_last(exit_handler *handler)
{
    if (on_exit(run, handler) != 0)
        handler(noted_status);
}

#else

int add_exit_handler(void (*function)(void *), void *context,
                     void *library) __asm__("__cxa_atexit");

static void run(void *handler)
{
    ((exit_handler *)handler)(noted_status);
}

void exiting_add_handler(exit_handler *handler)
{
    add_exit_handler(run, handler, NULL);
}

/* musl runs no handler after the destructors, but a preloaded library's destructor comes last. */
void exiting_run_last(exit_handler *handler)
{
    handler(noted_status);
}

#endif
