#include "record/retries.h"

#include "base/hash.h"
#include "runtime/host.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

enum {
    MAX_PENDING = 4,
    /* A source that only tries the compiler out is a few lines long. */
    LONGEST_PROBE = 512,
};

/* The thread's failures since its last launch. The array is made at its first failure. */
static PER_THREAD struct pending {
    const struct trace_failure *failure;
    uint64_t count;
    uint64_t source; /* which must itself be built in the end; 0 for a probe */
    struct allocation_request request;
} * pending;
static PER_THREAD size_t pending_count;
static PER_THREAD uint64_t last_source;
static PER_THREAD struct allocation_request last_request;

void retries_note_source(const char *source)
{
    last_source = source && strlen(source) > LONGEST_PROBE ? hash_string(0, source) : 0;
}

void retries_note_request(const void *result, uint64_t bytes)
{
    last_request = (struct allocation_request){(uintptr_t)result, bytes};
}

static bool is_build(const struct trace_call *call)
{
    return starts_with(call->name, "clBuild") || starts_with(call->name, "clCompile");
}

/* Calls whose names start alike can stand in for each other. */
static const char *const plain_families[] = {
    "clCreateContext",
    "clCreateCommandQueue",
    "clCreateBuffer",
    "clCreateImage",
    "clCreateProgram",
    "clBuildProgram",
    "clCompileProgram",
    "clSVMAlloc",
    "cuEGLStreamConsumerAcquire",
    "cuEGLStreamProducerReturn",
    "cudaEGLStreamConsumerAcquire",
    "cudaEGLStreamProducerReturn",
    NULL,
};
/* These note what they ask for. */
static const char *const allocation_families[] = {
    "cuMemAlloc",    "cuMemCreate",   "cudaMalloc",   "hipMalloc",
    "hipMemAlloc",   "hipMemCreate",  "hipExtMalloc", "cuMemHostAlloc",
    "cudaHostAlloc", "hipHostMalloc", "cuArray",      NULL,
};

static const char *family_among(const char *const *families, const struct trace_call *call)
{
    while (*families && !starts_with(call->name, *families))
        families++;
    return *families;
}

/* NULL for a call that is not retried. */
static const char *family_of(const struct trace_call *call)
{
    return family_among(plain_families, call) ?: family_among(allocation_families, call);
}

static bool make_pending(void)
{
    SCOPED_UNINTERRUPTED;
    if (!pending)
        pending = calloc(MAX_PENDING, sizeof *pending);
    return pending != NULL;
}

void retries_end_thread(void)
{
    SCOPED_UNINTERRUPTED;
    free(pending);
    pending = NULL;
    pending_count = 0;
}

void retries_note_failure(const struct trace_failure *failure)
{
    if (!family_of(&failure->call) || (!pending && !make_pending()))
        return;
    size_t at = 0;
    while (at < pending_count && pending[at].failure != failure)
        at++;
    if (at == pending_count && at < MAX_PENDING)
        pending[pending_count++] =
            (struct pending){failure, .source = is_build(&failure->call) ? last_source : 0};
    if (at < MAX_PENDING) {
        pending[at].count++;
        pending[at].request = last_request;
    }
}

enum likeness {
    UNRELATED,
    SUBSTITUTE,
    SAME_AGAIN,
};

/* What a call that succeeded is to one that failed. */
static enum likeness likeness_of(const struct trace_call *call, const struct pending *failed)
{
    const char *family = family_of(call);
    if (!family || !starts_with(failed->failure->call.name, family) ||
        (failed->source && failed->source != last_source))
        return UNRELATED;
    if (!family_among(allocation_families, call))
        return SAME_AGAIN;
    /* A program often makes a device's buffer and then a pinned one of the same size. */
    bool is_as_much = strcmp(call->name, failed->failure->call.name) == 0 &&
                      last_request.bytes >= failed->request.bytes;
    if (last_request.result == failed->request.result)
        return is_as_much ? SAME_AGAIN : SUBSTITUTE;
    return is_as_much ? SUBSTITUTE : UNRELATED;
}

static void record_retry(struct pending retried, enum likeness likeness)
{
    struct trace_retry model = {TRACE_HEAD(TRACE_RETRY, trace_retry),
                                .failure = retried.failure->head.ref,
                                .is_substitute = likeness == SUBSTITUTE};
    struct trace_retry *record =
        trace_intern(&model.head, offsetof(struct trace_retry, count), NULL);
    ADD(record->count, retried.count);
}

RARE static void settle_pending(const struct trace_call *call)
{
    bool is_launch = strstr(call->name, "Launch") || strstr(call->name, "NDRange");
    for (size_t at = pending_count; at-- > 0;) {
        const struct trace_call *failed = &pending[at].failure->call;
        bool is_probe = is_build(failed) && !pending[at].source;
        enum likeness likeness = likeness_of(call, &pending[at]);
        bool is_retry = likeness != UNRELATED;
        if (is_retry || (is_launch && is_probe))
            record_retry(pending[at], likeness);
        /* A program that launches has gone on without the thing, so a later success is no retry. */
        if (is_retry || is_launch)
            pending[at] = pending[--pending_count];
    }
}

void retries_note_success(const struct trace_call *call)
{
    if (pending_count > 0)
        settle_pending(call);
}
