/* What is known about an address in the code. Each thread remembers the ones that it meets. */
#pragma once

#include "formats/trace.h"
#include "stack/step.h"

enum pc_role {
    PC_ORDINARY,
    PC_SHIM,
    PC_FORWARDER,   /* an ICD Loader or a layer, which may lie between the program and the shim */
    PC_INTERPRETER, /* CPython's own machinery, for which Python frames stand in */
    PC_EVALUATOR,   /* the function of CPython that runs bytecode */
};

struct pc_info {
    uintptr_t address;
    struct trace_frame frame;
    struct step step;
    enum pc_role role;
};

/* The addresses that the calling thread has met. It holds until a library is unloaded. */
struct pc_cache;

/* To be freed with free(). NULL when out of memory. */
struct pc_cache *pc_cache_new(void);
/* Valid until the next call. */
const struct pc_info *pc_cache_find(struct pc_cache *cache, uintptr_t address);
