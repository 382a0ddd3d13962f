/* What is known about an address in the code. Each thread remembers the ones that it meets. */
#pragma once

#include "formats/trace.h"
#include "stack/cfi.h"

enum code_role {
    CODE_ORDINARY,
    CODE_SHIM,
    CODE_INTERPRETER, /* CPython's own machinery, for which Python frames stand in */
    CODE_EVALUATOR,   /* the function of CPython that runs bytecode */
};

struct code {
    uintptr_t address;
    struct trace_frame frame;
    struct step step;
    enum code_role role;
};

/* The calling thread's memory of addresses, and the extent of its stack. */
struct code_cache;

/* To be freed with free(). NULL when out of memory. */
struct code_cache *code_cache_new(void);
/* Forgets everything if a library may have been unloaded. Returns the epoch that it is now good
 * for. */
unsigned code_cache_refresh(struct code_cache *cache);
/* Valid until the next call. */
const struct code *code_at(struct code_cache *cache, uintptr_t address);
/* The end of the thread's stack, or 0 if `pointer` is on some other stack, as in a coroutine. */
uintptr_t code_stack_end(const struct code_cache *cache, uintptr_t pointer);
