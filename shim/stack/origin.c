#include "stack/origin.h"

#include "formats/ownership.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"
#include "stack/python.h"
#include "stack/stack_cache.h"

#include <inttypes.h>
#include <stdio.h>

/* Python frames take the place of the interpreter's own, which differ from call to call. */
static size_t capture(const struct native_stack *stack, struct trace_frame frames[TRACE_MAX_FRAMES])
{
    const struct native_stack native = *stack;
    struct python_cursor python =
        native.python_end ? python_frames(stack_cache_codes()) : (struct python_cursor){NULL};
    size_t end = python.frame ? native.python_end : 0;
    size_t count = 0;
    for (size_t i = 0; i < end && count < TRACE_MAX_FRAMES; i++) {
        if (native.roles[i] < PC_INTERPRETER)
            frames[count++] = native.frames[i];
        else if (native.roles[i] == PC_EVALUATOR)
            count += python_next_group(&python, frames + count, TRACE_MAX_FRAMES - count);
    }
    /* A compiler may split the evaluator, so that not every call of it is recognised. */
    while (python.frame && count < TRACE_MAX_FRAMES)
        count += python_next_group(&python, frames + count, TRACE_MAX_FRAMES - count);
    size_t rest = MIN(native.count - end, TRACE_MAX_FRAMES - count);
    memcpy(frames + count, native.frames + end, rest * sizeof *frames);
    return count + rest;
}

static trace_ref intern_stack(struct trace_record *head, size_t frame_count)
{
    size_t size = sizeof *head + frame_count * sizeof(struct trace_frame);
    *head = (struct trace_record){TRACE_STACK, (uint16_t)size, 0};
    struct trace_header *header = trace_header();
    const struct trace_record *record = trace_find(head, size);
    if (record)
        return record->ref;
    if (LOAD(header->stack_count) >= settings.max_sites) {
        __atomic_or_fetch(&header->flags, TRACE_MERGED, __ATOMIC_RELAXED);
        size = head->size = sizeof *head;
    }
    bool added;
    record = trace_intern(head, size, &added);
    if (added)
        ADD(header->stack_count, 1);
    return record->ref;
}

/* Not inlined, so that a stack which is known needs no room for the model. */
__attribute__((noinline)) static trace_ref stack_of(struct native_stack *native)
{
    struct model {
        struct trace_record head;
        struct trace_frame frames[TRACE_MAX_FRAMES];
    } model;
    _Static_assert(offsetof(struct model, frames) == offsetof(struct trace_stack, frames),
                   "a stack is interned as it lies");
    trace_ref ref = intern_stack(&model.head, native ? capture(native, model.frames) : 0);
    if (native && !native->python_end)
        native->stack = ref;
    return ref;
}

static struct native_stack *native_stack_of(const struct origin *origin)
{
    return settings.max_sites > 0 ? native_stack_here(origin->caller) : NULL;
}

trace_ref origin_stack(struct origin *origin)
{
    if (!origin->stack) {
        struct native_stack *native = native_stack_of(origin);
        origin->stack = native && native->stack ? native->stack : stack_of(native);
    }
    return origin->stack;
}

size_t origin_frames(const struct origin *origin, struct trace_frame frames[TRACE_MAX_FRAMES])
{
    const struct native_stack *native = native_stack_of(origin);
    return native ? capture(native, frames) : 0;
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

bool stack_is_in_module(trace_ref stack, const char *name)
{
    size_t count;
    const struct trace_frame *frames = frames_of(stack, &count);
    for (size_t i = 0; i < count; i++) {
        const struct trace_module *module =
            frames[i].kind == FRAME_NATIVE ? trace_at(frames[i].owner) : NULL;
        if (module && strstr(trace_text_at(module->path), name))
            return true;
    }
    return false;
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
