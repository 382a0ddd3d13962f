/*
 * Why a call failed, with its figures. The shim words it while the driver can still be asked, and
 * the trace keeps the words, so stderr and every view of shimreport say the same.
 */
#pragma once

#include "base/text.h"
#include "formats/trace.h"

/* The cause and the advice are whole sentences. Any of them may be empty. */
struct diagnosis {
    struct text cause;
    struct text advice;
    struct text facts; /* "name=value" lines, for shimreport */
    struct {
        struct text text;
        trace_ref stack;
    } clues[TRACE_MAX_CLUES];
    size_t clue_count;
    enum trace_lateness lateness;
};

/* These append to the diagnosis in `slot`, and make it if there is none. */
PRINTF_LIKE(2) void diagnosis_add_cause(struct diagnosis **slot, const char *format, ...);
PRINTF_LIKE(2) void diagnosis_add_advice(struct diagnosis **slot, const char *format, ...);
PRINTF_LIKE(2) void diagnosis_add_facts(struct diagnosis **slot, const char *format, ...);
/* A line of evidence, without a full stop. `stack` may be 0. */
PRINTF_LIKE(3)
void diagnosis_add_clue(struct diagnosis **slot, trace_ref stack, const char *format, ...);
void diagnosis_set_lateness(struct diagnosis **slot, enum trace_lateness lateness);
void diagnosis_free(struct diagnosis *diagnosis);

/* Puts it in the trace, as the diagnosis of a failure's record. */
void diagnosis_record(const struct diagnosis *diagnosis, trace_ref failure);
/* Prints the clues and the advice. The cause belongs on the failure's own line. */
void diagnosis_print(const struct diagnosis *diagnosis);

/* "512 bytes", "48 KiB", or "128 MiB (134217729 bytes)" where the short form would be rounded. */
struct exact_size {
    char text[64];
};
struct exact_size exact_size(uint64_t bytes);
