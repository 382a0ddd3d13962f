/* Walks the calling thread's stack. */
#pragma once

#include "stack/pc_cache.h"

enum {
    /* More than a trace keeps, since the shim's and the interpreter's frames are dropped. */
    MAX_NATIVE_FRAMES = 128,
    MAX_READS = 160,
};

struct registers {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
};

/* A word of the stack that a walk depended on. With no address, it is the first frame pointer. */
struct stack_read {
    const uintptr_t *address;
    uintptr_t value;
};

struct walk {
    uintptr_t calls[MAX_NATIVE_FRAMES]; /* an address inside each, innermost first */
    size_t count;
    /* While these hold their values, a walk from the same place gives the same calls. */
    struct stack_read reads[MAX_READS];
    size_t read_count; /* above MAX_READS if they are not all known */
};

/* `start` is from read_registers(), in a function that has not yet returned. */
void unwind(struct pc_cache *cache, struct registers start, struct walk *walk);

/* Inlined even without optimisation: the registers must be those of the caller's own frame. */
__attribute__((always_inline)) static inline struct registers read_registers(void)
{
    struct registers now = {0};
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0"
                     : "=c"(now.pc), "=d"(now.sp), "=a"(now.fp));
#elif defined(__aarch64__)
    __asm__ volatile("mov %2, x29\n mov %1, sp\n adr %0, ."
                     : "=r"(now.pc), "=r"(now.sp), "=r"(now.fp));
#endif
    return now;
}
