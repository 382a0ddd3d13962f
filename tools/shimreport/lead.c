#include "shimreport/lead.h"

#include "base/base.h"

/* A static runtime, and the stubs that a compiler writes, are in the user's own binary. */
static bool is_generated(const struct frame *frame)
{
    static const char *const starts[] = {"libcudart_static_",
                                         "__cudart",
                                         "__cuda",
                                         "__device_stub",
                                         "__wrapper__device_stub",
                                         "_cgo_",
                                         "runtime.",
                                         "std::rt::",
                                         "std::sys",
                                         "core::ops::"};
    const char *function = frame->function;
    for (size_t i = 0; function && i < COUNT_OF(starts); i++) {
        if (starts_with(function, starts[i]))
            return true;
    }
    return function &&
           (strcmp(function, "_start") == 0 ||
            (!frame->line && starts_with(function, "cuda") && g_ascii_isupper(function[4])));
}

enum ownership frame_ownership(const struct frame *frame)
{
    if (frame->kind == FRAME_PYTHON)
        return ownership_of_script(frame->file);
    if (frame->kind == FRAME_GENERATED)
        return frame->function && !starts_with(frame->function, "(wrapper") ? OWNED_BY_USER
                                                                            : OWNED_BY_RUNTIME;
    if (is_generated(frame))
        return OWNED_BY_RUNTIME;
    return MIN(ownership_of(frame->module), ownership_of(frame->file));
}

bool frame_is_foreign_call(const struct frame *frame)
{
    return frame->module && starts_with(base_name(frame->module), "libffi");
}

/* Among frames of one owner, a line is worth more than being further in. */
static unsigned worth(const struct stack *stack, size_t at)
{
    const struct frame *frame = &stack->frames[at];
    const char *callee = at > 0 ? frame[-1].function : NULL;
    /* nvcc gives each kernel a host function on the kernel's own line. The launch is its caller. */
    if (frame->owner == OWNED_BY_RUNTIME || (callee && strstr(callee, "__device_stub")))
        return 0;
    return 2 * frame->owner + (frame->line > 0);
}

size_t stack_choose_lead(const struct stack *stack, size_t first)
{
    size_t lead = first;
    for (size_t i = first + 1; i < stack->count; i++) {
        if (worth(stack, i) > worth(stack, lead))
            lead = i;
    }
    return lead;
}
