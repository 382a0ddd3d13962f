#include "stack/origin.h"

#include "formats/ownership.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"
#include "stack/python.h"
#include "stack/stack_cache.h"

#include <inttypes.h>
#include <stdio.h>

struct stack {
    struct trace_record head;
    struct trace_frame frames[TRACE_MAX_FRAMES];
    size_t count;
};

_Static_assert(offsetof(struct stack, frames) == offsetof(struct trace_stack, frames),
               "a stack is interned as it lies");

static void add_python_group(struct stack *stack, struct python_cursor *python)
{
    stack->count +=
        python_next_group(python, stack->frames + stack->count, TRACE_MAX_FRAMES - stack->count);
}

/* Python frames take the place of the interpreter's own, which differ from call to call. */
static void capture(struct stack *stack, const struct native_stack *native)
{
    struct python_cursor python =
        native->python_end ? python_frames() : (struct python_cursor){NULL};
    bool has_python = python.frame != NULL;
    for (size_t i = 0; i < native->count && stack->count < TRACE_MAX_FRAMES; i++) {
        if (native->frames[i].role == PC_ORDINARY || !has_python)
            stack->frames[stack->count++] = native->frames[i].frame;
        else if (native->frames[i].role == PC_EVALUATOR)
            add_python_group(stack, &python);
        /* A compiler may split the evaluator, so that not every call of it is recognised. */
        while (i + 1 == native->python_end && python.frame && stack->count < TRACE_MAX_FRAMES)
            add_python_group(stack, &python);
    }
}

static trace_ref intern_stack(struct stack *stack)
{
    size_t size = sizeof stack->head + stack->count * sizeof(struct trace_frame);
    stack->head = (struct trace_record){TRACE_STACK, (uint16_t)size, 0};
    struct trace_header *header = trace_header();
    const struct trace_record *record = trace_find(&stack->head, size);
    if (record)
        return record->ref;
    if (LOAD(header->stack_count) >= settings.max_sites) {
        __atomic_or_fetch(&header->flags, TRACE_MERGED, __ATOMIC_RELAXED);
        size = stack->head.size = sizeof stack->head;
    }
    bool added;
    record = trace_intern(&stack->head, size, &added);
    if (added)
        ADD(header->stack_count, 1);
    return record->ref;
}

static trace_ref stack_of(struct native_stack *native)
{
    struct stack stack = {0};
    if (native)
        capture(&stack, native);
    trace_ref ref = intern_stack(&stack);
    if (native && !native->python_end)
        native->stack = ref;
    return ref;
}

trace_ref origin_stack(struct origin *origin)
{
    if (!origin->stack) {
        struct native_stack *native =
            settings.max_sites > 0 ? native_stack_here(origin->caller) : NULL;
        origin->stack = native && native->stack ? native->stack : stack_of(native);
    }
    return origin->stack;
}

size_t origin_frames(const struct origin *origin, struct trace_frame frames[TRACE_MAX_FRAMES])
{
    struct stack stack = {0};
    struct native_stack *native = settings.max_sites > 0 ? native_stack_here(origin->caller) : NULL;
    if (native)
        capture(&stack, native);
    memcpy(frames, stack.frames, stack.count * sizeof *frames);
    return stack.count;
}

size_t origin_caller_frame(const struct origin *origin, struct trace_frame *frame)
{
    return settings.max_sites > 0 && native_frame_of(origin->caller, frame);
}

static const struct trace_frame *frames_of(trace_ref ref, size_t *count)
{
    const struct trace_stack *stack = trace_at(ref);
    *count = stack ? (stack->head.size - sizeof *stack) / sizeof(struct trace_frame) : 0;
    return stack ? stack->frames : NULL;
}

size_t stacks_shared_depth(trace_ref first, trace_ref second)
{
    size_t count_a;
    size_t count_b;
    const struct trace_frame *a = frames_of(first, &count_a);
    const struct trace_frame *b = frames_of(second, &count_b);
    size_t depth = 0;
    while (depth < count_a && depth < count_b &&
           memcmp(&a[count_a - 1 - depth], &b[count_b - 1 - depth], sizeof *a) == 0)
        depth++;
    return depth;
}

bool stack_is_in_python_file(trace_ref stack, const char *name)
{
    size_t count;
    const struct trace_frame *frames = frames_of(stack, &count);
    for (size_t i = 0; i < count; i++) {
        if (frames[i].kind == FRAME_PYTHON)
            return strstr(trace_text_at(frames[i].owner), name) != NULL;
    }
    return false;
}

/* The innermost of the Python frames that are most the user's own, or NULL. */
static const struct trace_frame *python_lead(const struct trace_frame *frames, size_t count)
{
    const struct trace_frame *lead = NULL;
    enum ownership best = OWNED_BY_RUNTIME;
    for (size_t i = 0; i < count; i++) {
        if (frames[i].kind != FRAME_PYTHON)
            continue;
        enum ownership owner = ownership_of_script(trace_text_at(frames[i].owner));
        if (owner > best) {
            best = owner;
            lead = &frames[i];
        }
    }
    return lead;
}

void stack_describe(trace_ref stack, char *place, size_t size)
{
    size_t count;
    const struct trace_frame *frames = frames_of(stack, &count);
    const struct trace_frame *lead = python_lead(frames, count);
    if (lead) {
        snprintf(place, size, "%s:%" PRIu64, base_name(trace_text_at(lead->owner)), lead->position);
        return;
    }
    const struct trace_module *module =
        count > 0 && frames[0].kind == FRAME_NATIVE ? trace_at(frames[0].owner) : NULL;
    if (module)
        snprintf(place, size, "%s+0x%" PRIx64, base_name(trace_text_at(module->path)),
                 frames[0].position);
    else
        snprintf(place, size, count > 0 ? "generated code" : "an unrecorded place");
}
