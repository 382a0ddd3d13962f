#include "cuda/driver/functions.h"

#include "intercept/stubs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(CUDA_FUNCTION_COUNT <= RESERVED_STUBS, "each hooked function can have a spare stub");

const char *const cuda_stream_suffixes[] = {"_ptsz", "_ptds", "_spt"};

const struct cuda_function cuda_functions[] = {
#define KIND_NONE KIND_COUNT
#define HOOK(name, since, signature, kind) {#name, since, KIND_##kind},
#include "cuda/driver/functions.def"
#undef HOOK
};

/* Most of the functions have no row, and each release adds more, but all follow one convention. */
static const struct {
    const char *part_of_name;
    enum trait trait;
} conventions[] = {
    {"BeginCapture", TRAIT_BEGINS_CAPTURE},
    {"Unregister", TRAIT_FREES},
    {"Close", TRAIT_FREES},
    {"Disconnect", TRAIT_FREES},
    {"Unmap", TRAIT_FREES},
    {"Async", TRAIT_ASYNC},
    {"Launch", TRAIT_LAUNCH},
    {"Release", TRAIT_FREES},
    {"Unload", TRAIT_FREES},
    {"Destroy", TRAIT_FREES},
    {"Free", TRAIT_FREES},
    {"GetProcAddress", TRAIT_LOOKUP},
    {"CtxGetDevice", TRAIT_ASKS_DEVICE},
    {"GetAttribute", TRAIT_ATTRIBUTE},
    {"LastError", TRAIT_LAST_ERROR},
    {"ExportTable", TRAIT_NEVER_WRAPPED},
    {"GetError", TRAIT_NEVER_WRAPPED},
};

static const char *const untracked[] = {
#define UNTRACKED(name) #name,
#include "cuda/driver/untracked.def"
#undef UNTRACKED
};

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
    return length > strlen(suffix) &&
           strncmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static size_t length_without_stream(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(cuda_stream_suffixes); i++) {
        if (has_suffix(name, length, cuda_stream_suffixes[i]))
            return length - strlen(cuda_stream_suffixes[i]);
    }
    return length;
}

static size_t length_without_variant(const char *name)
{
    size_t length = length_without_stream(name);
    return length > 3 && has_suffix(name, length - 1, "_v") ? length - 3 : length;
}

static bool is_variant_of(const char *known, const char *name)
{
    size_t length = length_without_variant(name);
    return strncmp(known, name, length) == 0 && length_without_variant(known) == length;
}

int cuda_row_at_version(const char *name, int version)
{
    int newest = NO_ROW;
    for (int row = 0; row < CUDA_FUNCTION_COUNT; row++) {
        if (cuda_functions[row].since <= version && is_variant_of(cuda_functions[row].name, name))
            newest = row;
    }
    return newest;
}

bool cuda_has_rows(const char *name)
{
    return cuda_row_at_version(name, INT_MAX) != NO_ROW;
}

static int row_named(const char *name)
{
    size_t length = length_without_stream(name);
    for (int row = 0; row < CUDA_FUNCTION_COUNT; row++) {
        const char *known = cuda_functions[row].name;
        if (strncmp(known, name, length) == 0 && !known[length])
            return row;
    }
    return NO_ROW;
}

static enum api api_of(const char *name)
{
    if (starts_with(name, "hip"))
        return API_HIP;
    if (starts_with(name, "nvrtc"))
        return API_NVRTC;
    return starts_with(name, "cuda") ? API_CUDA_RUNTIME : API_CUDA_DRIVER;
}

static unsigned traits_of(const char *name)
{
    unsigned traits = name[length_without_stream(name)] ? TRAIT_PER_THREAD : 0;
    for (size_t i = 0; i < COUNT_OF(conventions); i++) {
        if (strstr(name, conventions[i].part_of_name))
            traits |= conventions[i].trait;
    }
    for (size_t i = 0; i < COUNT_OF(untracked); i++) {
        if (is_variant_of(untracked[i], name))
            traits |= TRAIT_UNTRACKED;
    }
    return traits;
}

/* HIP exports a few functions with C++ names: "_Z", the name's length, the name, and its types. */
static void unmangle(const char *symbol, char *name, size_t size)
{
    char *start = (char *)symbol;
    int length = starts_with(symbol, "_Z") ? (int)strtol(symbol + 2, &start, 10) : INT_MAX;
    snprintf(name, size, "%.*s", length, start);
}

bool cuda_describe(struct binding *binding, const char *symbol)
{
    char name[128];
    unmangle(symbol, name, sizeof name);
    /* Only code that a compiler generates calls the functions that begin with underscores. */
    const char *plain = name + strspn(name, "_");
    binding->api = api_of(plain);
    binding->row = row_named(name);
    binding->traits = traits_of(name);
    binding->is_silent = plain != name && !(binding->traits & TRAIT_LAUNCH);
    snprintf(binding->call.api, sizeof binding->call.api, binding->api == API_HIP ? "hip" : "cuda");
    snprintf(binding->call.name, sizeof binding->call.name, "%.*s",
             (int)length_without_variant(plain), plain);
    return true;
}
