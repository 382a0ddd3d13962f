/* Steps through the calling thread's frames, one at a time. */
#pragma once

#include "stack/extent.h"
#include "stack/step.h"

struct registers {
    uintptr_t of[REGISTER_COUNT];
};

/* A word that a walk depended on. An address below REGISTER_COUNT names one of its first registers.
 */
struct stack_read {
    uintptr_t address;
    uintptr_t value;
};

/*
 * Set in the address of a word that was guessed to be a frame pointer. Generated code may keep a
 * counter there instead, so its value is as guessed_frame() gives it. It is 0 where nothing is
 * guessed.
 */
#define READ_BY_GUESS ((uintptr_t)(UINT64_C(1) << 63))

/* Every value that is off the thread's stack ends the walk alike. */
static inline uintptr_t guessed_frame(uintptr_t value)
{
    return extent_holds(extent_of_own_stack(), value) ? value : 0;
}

struct cursor {
    struct stack_read registers[REGISTER_COUNT]; /* each with where it came from */
    struct extent readable;
    bool was_interrupted; /* the pc is not a return address */
    /* The words that the walk has depended on. The count goes on past `most_reads`. */
    struct stack_read *reads;
    size_t most_reads;
    size_t read_count;
};

/* `start` is from read_registers(), in a function that has not yet returned. */
struct cursor cursor_at(struct registers start, struct stack_read *reads, size_t most_reads);
/* An address inside the instruction that the frame is at. */
uintptr_t cursor_address(const struct cursor *cursor);
/* The step for such an address. `module` holds it, or is NULL. */
struct step step_at(const struct module *module, uintptr_t address);
/* Moves to the caller. False if there is none to be found. */
bool cursor_step(struct cursor *cursor, const struct step *step);

/* Inlined even without optimisation: the registers must be those of the caller's own frame. */
__attribute__((always_inline)) static inline struct registers read_registers(void)
{
    struct registers now = {0};
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0"
                     : "=c"(now.of[REGISTER_PC]), "=d"(now.of[REGISTER_SP]),
                       "=a"(now.of[REGISTER_FP]));
#elif defined(__aarch64__)
    /* The link register is named so that the prologue, which saves it, comes first. */
    __asm__ volatile("str x29, %2\n mov %1, sp\n adr %0, ."
                     : "=r"(now.of[REGISTER_PC]), "=r"(now.of[REGISTER_SP]),
                       "=m"(now.of[REGISTER_FP])
                     :
                     : "x30");
#else
    __asm__ volatile("str r7, %3\n str r11, %2\n mov %1, sp\n mov %0, pc\n nop\n nop"
                     : "=r"(now.of[REGISTER_PC]), "=r"(now.of[REGISTER_SP]),
                       "=m"(now.of[REGISTER_FP]), "=m"(now.of[REGISTER_THUMB_FP])
                     :
                     : "lr");
#endif
    return now;
}
