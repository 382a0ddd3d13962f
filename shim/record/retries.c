#include "record/retries.h"

#include "runtime/trace_writer.h"

enum {
    MAX_PENDING = 4
};

/* The thread's failures since its last launch, oldest first. */
static PER_THREAD struct pending {
    const struct trace_failure *failure;
    uint64_t count;
} pending[MAX_PENDING];
static PER_THREAD size_t pending_count;

/* Calls whose names start alike can stand in for each other. NULL for one that is not retried. */
static const char *family_of(const struct trace_call *call)
{
    static const char *const families[] = {
        "clCreateContext", "clCreateCommandQueue", "clCreateBuffer",   "clCreateImage",
        "clCreateProgram", "clBuildProgram",       "clCompileProgram", "clSVMAlloc",
        "cuMemAlloc",      "cuMemCreate",          "cudaMalloc",       "hipMalloc",
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (starts_with(call->name, families[i]))
            return families[i];
    }
    return NULL;
}

void retries_note_failure(const struct trace_failure *failure)
{
    if (!family_of(&failure->call))
        return;
    size_t at = 0;
    while (at < pending_count && pending[at].failure != failure)
        at++;
    if (at == pending_count && at < MAX_PENDING)
        pending[pending_count++] = (struct pending){failure, 0};
    if (at < MAX_PENDING)
        pending[at].count++;
}

static void record_retry(struct pending retried)
{
    struct trace_retry model = {TRACE_HEAD(TRACE_RETRY, trace_retry),
                                .failure = retried.failure->head.ref};
    struct trace_retry *record =
        trace_intern(&model.head, offsetof(struct trace_retry, count), NULL);
    ADD(record->count, retried.count);
}

void retries_note_success(const struct trace_call *call)
{
    if (pending_count == 0)
        return;
    /* A program that launches has gone on without the thing, so a later success is no retry. */
    if (strstr(call->name, "Launch") || strstr(call->name, "NDRange"))
        pending_count = 0;
    const char *family = family_of(call);
    for (size_t at = pending_count; family && at-- > 0;) {
        if (starts_with(pending[at].failure->call.name, family)) {
            record_retry(pending[at]);
            pending[at] = pending[--pending_count];
        }
    }
}
