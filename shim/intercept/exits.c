/*
 * Exporting _exit() would put the shim in the way of every process, even one with no GPU call. So
 * the imports are redirected instead, at the first GPU call.
 */
#include "intercept/exits.h"

#include "intercept/imports.h"
#include "intercept/linker.h"
#include "intercept/nesting.h"
#include "record/ending.h"
#include "runtime/exiting.h"
#include "runtime/symbols.h"

static void (*real_exit)(int status);

static void note_and_exit(int status)
{
    ending_note(ENDING_NO_HANDLERS, status, call_in_flight());
    real_exit(status);
}

static bool is_exit(const char *name)
{
    return strcmp(name, "_exit") == 0 || strcmp(name, "_Exit") == 0;
}

static void redirect(const struct import *import, void *replacement)
{
    if (import->is_call)
        import_redirect(import, replacement);
}

static void (*real_full_exit)(int status);

/* The program's exit handlers may join a thread that waits for what this one holds. */
static void release_and_exit(int status)
{
    exiting_note_status(status);
    call_release_waiters();
    real_full_exit(status);
}

static bool is_full_exit(const char *name)
{
    return strcmp(name, "exit") == 0;
}

void exits_watch(void)
{
    real_full_exit = modules_symbol("exit").address;
    if (real_full_exit)
        imports_visit(&(struct import_search){.skips_plugins = true}, "exit", is_full_exit,
                      redirect, release_and_exit);
    void *definition = modules_symbol("_exit").address;
    /* Where a tool has hooked either, the program's calls are left to go their own way. */
    if (!definition || linker_other_definition("_exit", definition) ||
        linker_other_definition("_Exit", modules_symbol("_Exit").address))
        return;
    real_exit = definition;
    imports_visit(&(struct import_search){.skips_plugins = true}, "_", is_exit, redirect,
                  note_and_exit);
}
