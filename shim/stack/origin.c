#include "stack/origin.h"

#include "formats/ownership.h"
#include "runtime/settings.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"
#include "stack/python.h"
#include "stack/stack_cache.h"

#include <inttypes.h>
#include <stdio.h>

/* Python frames take the place of the interpreter's own, which differ from call to call. */
static size_t merge(const struct native_stack *native, struct trace_frame *restrict frames)
{
    struct python_cursor python =
        native->python_end ? python_frames(stack_cache_codes()) : (struct python_cursor){0};
    size_t end = python.frame ? native->python_end : 0;
    size_t rest = native->count - end;
    size_t outlined = end && native->outline ? native->outline_count - rest : 0;
    size_t count = 0;
    for (size_t i = 0; i < outlined && count < TRACE_MAX_FRAMES; i++) {
        if (native->outline[i].kind == FRAME_PYTHON)
            count += python_next_group(&python, frames + count, TRACE_MAX_FRAMES - count);
        else
            frames[count++] = native->outline[i];
    }
    /* A compiler may split the evaluator, so that not every call of it is recognised. */
    while (python.frame && count < TRACE_MAX_FRAMES)
        count += python_next_group(&python, frames + count, TRACE_MAX_FRAMES - count);
    rest = MIN(rest, TRACE_MAX_FRAMES - count);
    memcpy(frames + count, native->frames + end, rest * sizeof *frames);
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

_Static_assert(offsetof(struct last_capture, frames) - offsetof(struct last_capture, head) ==
                   offsetof(struct trace_stack, frames),
               "a stack is interned as it lies");

/* Its number has the thread's in it, since a coroutine may go on in another thread. */
static void capture(struct origin *origin, struct last_capture *last,
                    const struct native_stack *native)
{
    static PER_THREAD uint32_t captures;
    origin->capture = last->number = (uint64_t)thread_number() << 32 | ++captures;
    last->count = merge(native, last->frames);
}

static trace_ref find_stack(struct origin *origin)
{
    struct last_capture *last = settings.max_sites > 0 ? stack_cache_last() : NULL;
    if (last && origin->capture && origin->capture == last->number)
        return intern_stack(&last->head, last->count);
    struct native_stack *native = last ? native_stack_here(origin->caller) : NULL;
    if (!native)
        return intern_stack(&(struct trace_record){0}, 0);
    if (native->stack)
        return native->stack;
    capture(origin, last, native);
    trace_ref stack = intern_stack(&last->head, last->count);
    if (!native->python_end)
        native->stack = stack;
    return stack;
}

trace_ref origin_stack(struct origin *origin)
{
    if (!origin->stack)
        origin->stack = find_stack(origin);
    return origin->stack;
}

size_t origin_frames(struct origin *origin, struct trace_frame frames[TRACE_MAX_FRAMES])
{
    struct last_capture *last = settings.max_sites > 0 ? stack_cache_last() : NULL;
    const struct native_stack *native = last ? native_stack_here(origin->caller) : NULL;
    if (!native)
        return 0;
    capture(origin, last, native);
    memcpy(frames, last->frames, last->count * sizeof *frames);
    return last->count;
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
