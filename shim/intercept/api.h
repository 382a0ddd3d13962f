/* What the hooks know of a GPU API: its functions, and the libraries that implement them. */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

enum {
    /* How many implementations of one function can be handed out by pointer at once. */
    BINDINGS = 4,
    STUB_SIZE = 16,
    /* A function has a stub for each binding, and the jump that they share. */
    STUBS_SIZE = (BINDINGS + 1) * STUB_SIZE,
};

struct function {
    struct trace_call call;
    bool is_exported; /* an extension is only ever looked up */
    void *missing;    /* fails politely, for a library that lacks the function */
};

/* One implementation of an API. The record is reused once its library has been unloaded. */
struct library {
    struct library *next;
    uintptr_t anchor; /* an address inside it */
    unsigned epoch;   /* when `anchor` was last known to start its module */
    void *real[];     /* indexed like the API's functions; never NULL */
};

typedef const struct library *_Atomic library_slot;

struct api {
    const struct function *functions;
    size_t count;
    const char *stubs;
    library_slot (*bindings)[BINDINGS];
    struct library *libraries;
    struct route *_Atomic routes;
};

/* The index of a function, or `api->count` if there is none of that name. */
size_t api_find(const struct api *api, const char *name);
