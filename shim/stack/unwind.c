/*
 * A stack is walked by .eh_frame. For each address, cfi.c boils the table down to a step: where the
 * frame's base is, and where the return address and the frame pointer are saved. The pc cache keeps
 * the steps. Unlike libgcc's unwinder, this one can list the words that a walk depended on, which
 * the stack cache needs, and can go on through generated code by guessing at frame pointers.
 *
 * Any frame that a step cannot describe, such as a signal's, sends the whole walk to libgcc. So
 * does every walk on 32-bit Arm, whose tables have another format.
 *
 * Invariants:
 * - Every word that is read is aligned, and lies at or above the frame's stack pointer.
 * - A frame is guessed only on the thread's own stack, whose end is known and bounds each read.
 * - After a guess the walk never goes to libgcc, which would stop at the generated code.
 */
#include "stack/unwind.h"

#include <unwind.h>

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t return_address = _Unwind_GetIP(context);
    if (return_address == 0 || walk->count == MAX_NATIVE_FRAMES)
        return _URC_END_OF_STACK;
    walk->calls[walk->count++] = return_address - 1;
    return _URC_NO_REASON;
}

static void unwind_with_libgcc(struct walk *walk)
{
    walk->count = 0;
    walk->read_count = MAX_READS + 1;
    _Unwind_Backtrace(collect, walk);
}

static uintptr_t without_signature(uintptr_t return_address)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link)); /* XPACLRI, which older processors ignore */
    return link;
#else
    return return_address;
#endif
}

struct frame {
    uintptr_t pc;
    uintptr_t sp;
    struct stack_read fp;
};

/* A guessed frame can lead anywhere on the stack, which is no error of the program's. */
UNSANITIZED static bool load(uintptr_t address, uintptr_t low, uintptr_t high,
                             struct stack_read *read)
{
    if (address < low || address > high - sizeof address || address % sizeof address != 0)
        return false;
    *read = (struct stack_read){(const uintptr_t *)address, *(const uintptr_t *)address};
    return true;
}

static void depend_on(struct walk *walk, struct stack_read read)
{
    if (walk->read_count < MAX_READS)
        walk->reads[walk->read_count] = read;
    walk->read_count++;
}

static bool step_out(struct walk *walk, struct frame *frame, struct step step, uintptr_t stack_end)
{
    /* Generated code has no unwind tables, but usually keeps a chain of frame pointers. */
    static const struct step by_frame_pointer = {16, -8, -16, STEP_FROM_FP};
    if (step.kind == STEP_OUTERMOST || (step.kind == STEP_UNKNOWN && !stack_end))
        return false;
    if (step.kind == STEP_UNKNOWN)
        step = by_frame_pointer;
    /* Only now, since in other frames that register holds anything at all. */
    if (step.kind == STEP_FROM_FP)
        depend_on(walk, frame->fp);
    uintptr_t low = frame->sp;
    uintptr_t high = stack_end ? stack_end : UINTPTR_MAX;
    struct stack_read return_address;
    frame->sp = (step.kind == STEP_FROM_SP ? frame->sp : frame->fp.value) + (uintptr_t)step.base;
    if (!load(frame->sp + (uintptr_t)step.return_address, low, high, &return_address))
        return false;
    depend_on(walk, return_address);
    frame->pc = without_signature(return_address.value);
    return frame->pc > 1 &&
           (step.frame_pointer == 0 ||
            load(frame->sp + (uintptr_t)step.frame_pointer, low, high, &frame->fp));
}

void unwind(struct pc_cache *cache, struct registers start, struct walk *walk)
{
    struct frame frame = {start.pc, start.sp, {NULL, start.fp}};
    uintptr_t stack_end = pc_cache_stack_end(cache, frame.sp);
    bool has_guessed = false;
    walk->count = walk->read_count = 0;
    while (frame.pc && walk->count < MAX_NATIVE_FRAMES) {
        walk->calls[walk->count++] = frame.pc - 1;
        struct step step = pc_cache_find(cache, frame.pc - 1)->step;
        if (step.kind == STEP_COMPLEX && !has_guessed)
            break;
        has_guessed = has_guessed || step.kind == STEP_UNKNOWN;
        if (step.kind == STEP_COMPLEX || !step_out(walk, &frame, step, stack_end) ||
            walk->count == MAX_NATIVE_FRAMES)
            return;
    }
    unwind_with_libgcc(walk);
}
