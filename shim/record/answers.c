#include "record/answers.h"

#include "runtime/trace_writer.h"

enum {
    /* A program that asks about endless kernels must not fill the trace. */
    MAX_KERNEL_LIMITS = 256,
};

void answer_record(struct trace_answer model, const char *name, const char *subject)
{
    static _Atomic size_t kernel_limits;
    bool is_kernels = model.kind == ANSWER_KERNEL_LIMIT;
    if (is_kernels && kernel_limits >= MAX_KERNEL_LIMITS)
        return;
    model.head = (struct trace_record){TRACE_ANSWER, sizeof model, 0};
    model.name = trace_text_of(TRACE_ANSWER, name);
    model.subject = trace_text_of(TRACE_ANSWER, subject);
    bool added;
    trace_intern(&model.head, sizeof model, &added);
    if (added && is_kernels)
        kernel_limits++;
}
