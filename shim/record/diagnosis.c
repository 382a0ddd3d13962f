#include "record/diagnosis.h"

#include "runtime/log.h"
#include "runtime/trace_writer.h"
#include "stack/origin.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool prepare(struct diagnosis **slot)
{
    if (!*slot)
        *slot = calloc(1, sizeof **slot);
    return *slot != NULL;
}

#define ADD_FORMATTED(text, format)            \
    do {                                       \
        va_list arguments;                     \
        va_start(arguments, format);           \
        text_vprintf(text, format, arguments); \
        va_end(arguments);                     \
    } while (0)

void diagnosis_add_cause(struct diagnosis **slot, const char *format, ...)
{
    if (prepare(slot))
        ADD_FORMATTED(&(*slot)->cause, format);
}

void diagnosis_add_advice(struct diagnosis **slot, const char *format, ...)
{
    if (prepare(slot))
        ADD_FORMATTED(&(*slot)->advice, format);
}

void diagnosis_add_facts(struct diagnosis **slot, const char *format, ...)
{
    if (prepare(slot))
        ADD_FORMATTED(&(*slot)->facts, format);
}

void diagnosis_add_clue(struct diagnosis **slot, trace_ref stack, const char *format, ...)
{
    if (!prepare(slot) || (*slot)->clue_count == TRACE_MAX_CLUES)
        return;
    size_t number = (*slot)->clue_count++;
    (*slot)->clues[number].stack = stack;
    ADD_FORMATTED(&(*slot)->clues[number].text, format);
}

void diagnosis_set_lateness(struct diagnosis **slot, enum trace_lateness lateness)
{
    if (prepare(slot))
        (*slot)->lateness = lateness;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    text_free(&diagnosis->cause);
    text_free(&diagnosis->advice);
    text_free(&diagnosis->facts);
    for (size_t i = 0; i < diagnosis->clue_count; i++)
        text_free(&diagnosis->clues[i].text);
    free(diagnosis);
}

void diagnosis_record(const struct diagnosis *diagnosis, trace_ref failure)
{
    struct trace_diagnosis model = {
        TRACE_HEAD(TRACE_DIAGNOSIS, trace_diagnosis),
        .failure = failure,
        .cause = trace_text_of(TRACE_DIAGNOSIS, diagnosis->cause.data),
        .advice = trace_text_of(TRACE_DIAGNOSIS, diagnosis->advice.data),
        .lateness = diagnosis->lateness,
    };
    for (size_t i = 0; i < diagnosis->clue_count; i++) {
        model.clues[i].text = trace_text_of(TRACE_DIAGNOSIS, diagnosis->clues[i].text.data);
        model.clues[i].stack = diagnosis->clues[i].stack;
    }
    trace_intern(&model.head, sizeof model, NULL);
}

void diagnosis_print(const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->clue_count; i++) {
        char place[128] = "";
        if (diagnosis->clues[i].stack)
            stack_describe(diagnosis->clues[i].stack, place, sizeof place);
        log_line("  %s%s%s", text_string(&diagnosis->clues[i].text), *place ? ", at " : "", place);
    }
    if (diagnosis->advice.length > 0)
        log_line("  %s", diagnosis->advice.data);
}

struct exact_size exact_size(uint64_t bytes)
{
    struct exact_size size;
    SCOPED_TEXT(rounded);
    text_add_size(&rounded, bytes);
    uint64_t unit = 1;
    while (bytes / unit >= 1024 && unit < 1ULL << 40)
        unit *= 1024;
    if (unit == 1)
        snprintf(size.text, sizeof size.text, "%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    else if (bytes % unit == 0)
        snprintf(size.text, sizeof size.text, "%s", text_string(&rounded));
    else
        snprintf(size.text, sizeof size.text, "%s (%" PRIu64 " bytes)", text_string(&rounded),
                 bytes);
    return size;
}
