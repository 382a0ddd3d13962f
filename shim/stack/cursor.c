/*
 * Unwind tables describe real calls. A coroutine's first frame was never called, so the word where
 * its return address should be holds anything, and the tables then lead off the end of its stack.
 * libgcc's unwinder believes them, so it is never used. Besides, this one can list the words that a
 * walk depended on, and can go on through generated code by guessing at frame pointers.
 *
 * Invariants:
 * - Every word is read by stack_word(). Only the thread's own stack is read without asking the
 *   kernel first, and only until a frame has been guessed.
 * - A frame is guessed only within the thread's own stack, which no other thread can unmap,
 *   and only upwards.
 */
#include "stack/cursor.h"

#include "stack/signal_frame.h"
#include "stack/tables.h"

/* The address of a value that follows from words which are listed already. */
#define ACCOUNTED_FOR UINTPTR_MAX

static uintptr_t code_address(uintptr_t pc)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = pc;
    __asm__("hint #7" : "+r"(link)); /* XPACLRI drops a signature. Older processors ignore it */
    return link;
#elif defined(__arm__)
    return pc & ~(uintptr_t)1; /* that bit says Thumb */
#else
    return pc;
#endif
}

struct cursor cursor_at(struct registers start, struct stack_read *reads, size_t most_reads)
{
    struct cursor cursor = {
        .readable = extent_in_use(start.of[REGISTER_SP]), .reads = reads, .most_reads = most_reads};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        cursor.registers[i] =
            (struct stack_read){i == REGISTER_SP ? ACCOUNTED_FOR : i, start.of[i]};
    return cursor;
}

uintptr_t cursor_address(const struct cursor *cursor)
{
    return code_address(cursor->registers[REGISTER_PC].value) - !cursor->was_interrupted;
}

struct step step_at(const struct module *module, uintptr_t address)
{
    /* Arm's tables have no gaps, so they would give a trampoline the entry of its neighbour. */
    struct step step = signal_step_at(address + 1);
    return step.kind == STEP_UNKNOWN && module ? tables_step_at(module, address) : step;
}

/* A register counts only once it is used: in most frames the frame pointer holds anything at all.
 */
static uintptr_t use(struct cursor *cursor, struct stack_read *read)
{
    if (read->address != ACCOUNTED_FOR) {
        if (cursor->read_count < cursor->most_reads)
            cursor->reads[cursor->read_count] = *read;
        cursor->read_count++;
        read->address = ACCOUNTED_FOR;
    }
    return read->value;
}

/* A register that cannot be had is 0. */
static struct stack_read apply(struct cursor *cursor, struct register_rule rule,
                               uintptr_t caller_sp, struct extent allowed)
{
    const struct stack_read lost = {ACCOUNTED_FOR, 0};
    if (rule.kind == RULE_LOST)
        return lost;
    uintptr_t base =
        rule.base == REGISTER_CALLER_SP ? caller_sp : use(cursor, &cursor->registers[rule.base]);
    struct stack_read read = {base + (uintptr_t)rule.offset, 0};
    if (rule.kind == RULE_SUM)
        return (struct stack_read){ACCOUNTED_FOR, read.address};
    return extent_holds(allowed, read.address) &&
                   stack_word(&cursor->readable, read.address, &read.value)
               ? read
               : lost;
}

static bool follow(struct cursor *cursor, const struct step *step, struct extent allowed)
{
    struct stack_read caller[REGISTER_COUNT];
    caller[REGISTER_SP] = apply(cursor, step->rules[REGISTER_SP], 0, allowed);
    uintptr_t sp = use(cursor, &caller[REGISTER_SP]);
    if (sp == 0)
        return false;
    for (size_t i = REGISTER_PC; i < REGISTER_COUNT; i++)
        caller[i] = step->rules[i].kind == RULE_KEPT ? cursor->registers[i]
                                                     : apply(cursor, step->rules[i], sp, allowed);
    memcpy(cursor->registers, caller, sizeof caller);
    cursor->was_interrupted = step->kind == STEP_SIGNAL;
    return code_address(use(cursor, &cursor->registers[REGISTER_PC])) > 1;
}

/* Code without tables usually keeps a chain of frame pointers. On 32-bit Arm it has no one form. */
static bool guess(struct cursor *cursor)
{
    struct extent own = extent_of_own_stack();
    uintptr_t sp = cursor->registers[REGISTER_SP].value;
    if (sizeof sp == 4 || !extent_holds(own, sp))
        return false;
    struct step step = {STEP_CALL,
                        {[REGISTER_SP] = sum_of(REGISTER_FP, 16),
                         [REGISTER_PC] = stored_at(REGISTER_FP, 8),
                         [REGISTER_FP] = stored_at(REGISTER_FP, 0)}};
    struct stack_read *frame = &cursor->registers[REGISTER_FP];
    *frame = (struct stack_read){frame->address | READ_BY_GUESS, guessed_frame(frame->value)};
    if (use(cursor, frame) == 0)
        return false;
    /* A program may have carved coroutines, with guard pages, out of this stack. */
    if (cursor->readable.end == own.end)
        cursor->readable = (struct extent){0, 0};
    return follow(cursor, &step, (struct extent){sp, own.end});
}

bool cursor_step(struct cursor *cursor, const struct step *step)
{
    if (step->kind == STEP_UNKNOWN)
        return guess(cursor);
    return step->kind != STEP_OUTERMOST && follow(cursor, step, (struct extent){0, UINTPTR_MAX});
}
