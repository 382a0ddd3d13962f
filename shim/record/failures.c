#include "record/failures.h"

#include "record/retries.h"
#include "record/summary.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdio.h>

static void announce(const struct trace_failure *record, const struct failure *failure)
{
    const struct diagnosis *diagnosis = failure->diagnosis;
    const char *cause = diagnosis ? text_string(&diagnosis->cause) : "";
    char line[512];
    int length =
        snprintf(line, sizeof line, "%s%s%.80s failed with %.80s (%d)", record->call.name,
                 failure->subject ? " of " : "", failure->subject ? failure->subject : "",
                 failure->code_name ? failure->code_name : "an unknown error", (int)failure->code);
    snprintf(line + length, sizeof line - (size_t)length, "%s", cause);
    if (!trace_is_first(line))
        return;
    char place[128];
    stack_describe(record->stack, place, sizeof place);
    (failure->is_quiet ? log_detail : log_line)("%.*s at %s.%s%s", length, line, place,
                                                *cause ? " " : "", cause);
    if (diagnosis && !failure->is_quiet)
        diagnosis_print(diagnosis);
    if (failure->is_out_of_memory)
        summary_print_holders();
}

void failure_record(struct origin *origin, const struct failure *failure)
{
    struct trace_failure model = {
        TRACE_HEAD(TRACE_FAILURE, trace_failure),
        .call = *origin->call,
        .code = failure->code,
        .code_name = trace_text(failure->code_name),
        .stack = origin_stack(origin),
        .subject = trace_text_of(TRACE_KERNEL, failure->subject),
        .first_ns = trace_now(),
    };
    bool added;
    struct trace_failure *record =
        trace_intern(&model.head, offsetof(struct trace_failure, detail), &added);
    ADD(record->count, 1);
    retries_note_failure(record);
    if (added) {
        STORE(record->detail, trace_text_of(TRACE_FAILURE, failure->detail));
        STORE(record->facts, trace_text_of(TRACE_FAILURE, failure->facts));
    }
    if (added && failure->diagnosis)
        diagnosis_record(failure->diagnosis, record->head.ref);
    if (added || record->head.type != TRACE_FAILURE)
        announce(&model, failure);
}
