/* Queries that a driver does not answer, by name. */
#include "clc/build_failure.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"
#include "runtime/trace_writer.h"

#include <stdio.h>

static const struct query {
    cl_uint number;
    uint8_t since;
    const char *name;
} queries[] = {
#define QUERY(name, number, since) {number, since, #name},
#include "opencl/diagnose/queries.def"
#undef QUERY
};

static const struct query *query_of(cl_uint number)
{
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (queries[i].number == number)
            return &queries[i];
    }
    return NULL;
}

static const char *name_of(cl_uint number)
{
    if (query_of(number))
        return query_of(number)->name;
    char name[32];
    snprintf(name, sizeof name, "query 0x%04X", (unsigned)number);
    trace_ref kept = trace_text_of(TRACE_KERNEL, name);
    return kept ? trace_text_at(kept) : "an unknown query";
}

void diagnose_query(struct cl_call *call, cl_uint query, size_t room, size_t needed)
{
    call->subject = name_of(query);
    if (call->status != CL_INVALID_VALUE)
        return;
    if (needed > room) {
        diagnosis_add_cause(&call->diagnosis,
                            "The answer to %s has %zu bytes, and the call has room for %zu.",
                            call->subject, needed, room);
        diagnosis_add_advice(&call->diagnosis,
                             "Ask for its size first, with a null pointer for the answer.");
    } else {
        diagnosis_add_cause(&call->diagnosis, "The driver does not answer %s.", call->subject);
    }
}

void diagnose_device_query(struct cl_call *call, cl_device_id device, cl_uint query)
{
    static const char half[] = "cl_khr_fp16";
    if (call->status != CL_INVALID_VALUE)
        return;
    SCOPED_TEXT(extensions);
    unsigned since = query_of(query) ? query_of(query)->since : 0;
    unsigned version = device_version(call, device, CL_DEVICE_VERSION);
    if (version > 0 && since > version)
        diagnosis_add_cause(&call->diagnosis,
                            " It came with OpenCL %u.%u, and the device has %u.%u.", since / 10,
                            since % 10, version / 10, version % 10);
    else if (query == CL_DEVICE_HALF_FP_CONFIG &&
             device_text(call, device, CL_DEVICE_EXTENSIONS, &extensions))
        diagnosis_add_cause(&call->diagnosis,
                            list_has_name(extensions.data, (struct excerpt){half, sizeof half - 1})
                                ? " Yet the device lists %s."
                                : " The device lacks %s.",
                            half);
}
