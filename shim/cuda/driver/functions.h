/* What the name of a CUDA, HIP or NVRTC function says: its API, its traits, and its row. */
#pragma once

#include "intercept/bindings.h"

enum {
#define HOOK(name, ...) ID_##name,
#include "cuda/driver/functions.def"
#undef HOOK
    CUDA_FUNCTION_COUNT
};

struct cuda_function {
    const char *name;
    int since;
    enum trace_kind kind; /* of what it makes or frees; KIND_COUNT if nothing */
};

extern const struct cuda_function cuda_functions[CUDA_FUNCTION_COUNT];

enum trait {
    TRAIT_PER_THREAD = 1 << 0,     /* stream 0 is the thread's own */
    TRAIT_ASYNC = 1 << 1,          /* it takes a stream, and may return before it is done */
    TRAIT_LAUNCH = 1 << 2,         /* it launches work */
    TRAIT_FREES = 1 << 3,          /* it ends an object's life */
    TRAIT_LOOKUP = 1 << 4,         /* it finds a function by name */
    TRAIT_ASKS_DEVICE = 1 << 5,    /* it asks for the current context's device */
    TRAIT_ATTRIBUTE = 1 << 6,      /* it asks for an attribute, which may not exist */
    TRAIT_LAST_ERROR = 1 << 7,     /* its status is that of an earlier call */
    TRAIT_NEVER_WRAPPED = 1 << 8,  /* it gives a private table, or an error's name */
    TRAIT_BEGINS_CAPTURE = 1 << 9, /* a stream's work goes into a graph after it */
    TRAIT_UNTRACKED = 1 << 10,     /* it is in untracked.def */
};

/* The endings of the forms whose stream 0 is the thread's own. */
extern const char *const cuda_stream_suffixes[3];

/* A describe_function, for a name that is literal: "cuMemAlloc" is the first variant. */
bool cuda_describe(struct binding *binding, const char *name);

/* The row of the variant that cuGetProcAddress() means by a base name and a version, or NO_ROW. */
int cuda_row_at_version(const char *name, int version);
/* Whether some variant of this function has a row. */
bool cuda_has_rows(const char *name);
