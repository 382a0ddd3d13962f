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

/* Calls whose names start alike can stand in for each other. NULL for one that is not retried. */
static const char *family_of(const struct trace_call *call)
{
    static const char *const families[] = {
        "clCreateContext", "clCreateCommandQueue", "clCreateBuffer",   "clCreateImage",
        "clCreateProgram", "clBuildProgram",       "clCompileProgram", "clSVMAlloc",
        "cuMemAlloc",      "cuMemCreate",          "cudaMalloc",       "hipMalloc",
        "hipMemAlloc",     "hipMemCreate",         "hipExtMalloc",     "cuMemHostAlloc",
        "cudaHostAlloc",   "hipHostMalloc",        "cuArray",
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (starts_with(call->name, families[i]))
            return families[i];
    }
    return NULL;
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
        pending[at].request =
            starts_with(failure->call.name, "cl") ? (struct allocation_request){0} : last_request;
    }
}

static void record_retry(struct pending retried)
{
    struct trace_retry model = {TRACE_HEAD(TRACE_RETRY, trace_retry),
                                .failure = retried.failure->head.ref};
    struct trace_retry *record =
        trace_intern(&model.head, offsetof(struct trace_retry, count), NULL);
    ADD(record->count, retried.count);
}

RARE static void settle_pending(const struct trace_call *call)
{
    bool is_launch = strstr(call->name, "Launch") || strstr(call->name, "NDRange");
    const char *family = family_of(call);
    for (size_t at = pending_count; at-- > 0;) {
        const struct trace_call *failed = &pending[at].failure->call;
        bool is_probe = is_build(failed) && !pending[at].source;
        bool is_retry = family && starts_with(failed->name, family) &&
                        request_is_retry(last_request, pending[at].request) &&
                        (!pending[at].source || pending[at].source == last_source);
        if (is_retry || (is_launch && is_probe))
            record_retry(pending[at]);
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
