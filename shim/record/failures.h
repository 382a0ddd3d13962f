/* Calls that failed. */
#pragma once

#include "record/diagnosis.h"
#include "stack/origin.h"

struct failure {
    int32_t code;
    const char *code_name;             /* NULL if it has none */
    const char *subject;               /* such as a kernel's name; may be NULL */
    const char *detail;                /* such as a build log; may be NULL */
    const char *facts;                 /* "name=value" lines; may be NULL */
    const struct diagnosis *diagnosis; /* may be NULL */
    bool is_out_of_memory;
    bool is_quiet; /* routine, or explained by another line */
};

/* Counts it in the trace, and prints a line the first time for this call, code, subject and cause.
 */
void failure_record(struct origin *origin, const struct failure *failure);
