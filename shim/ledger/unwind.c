#include "ledger/unwind.h"

#include <unwind.h>

struct collection {
    uintptr_t *calls;
    size_t capacity;
    size_t count;
};

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *data)
{
    struct collection *collection = data;
    uintptr_t return_address = _Unwind_GetIP(context);
    if (return_address == 0 || collection->count == collection->capacity)
        return _URC_END_OF_STACK;
    collection->calls[collection->count++] = return_address - 1;
    return _URC_NO_REASON;
}

/* The compiler's own unwinder knows every kind of frame, but is many times slower. */
static size_t unwind_thoroughly(struct collection collection)
{
    _Unwind_Backtrace(collect, &collection);
    return collection.count;
}

#if defined(__x86_64__) || defined(__aarch64__)

struct registers {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
};

__attribute__((always_inline)) static inline struct registers read_registers(void)
{
    struct registers now;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0"
                     : "=c"(now.pc), "=d"(now.sp), "=a"(now.fp));
#else
    __asm__ volatile("mov %2, x29\n mov %1, sp\n adr %0, ."
                     : "=r"(now.pc), "=r"(now.sp), "=r"(now.fp));
#endif
    return now;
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

/* A guessed frame can lead anywhere on the stack, which is no error of the program's. */
UNSANITIZED static bool load(uintptr_t address, uintptr_t low, uintptr_t high, uintptr_t *value)
{
    if (address < low || address > high - sizeof *value || address % sizeof *value != 0)
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

static bool step_out(struct registers *frame, struct step step, uintptr_t stack_end)
{
    /* Generated code has no unwind tables, but usually keeps a chain of frame pointers. */
    static const struct step by_frame_pointer = {16, -8, -16, STEP_FROM_FP};
    if (step.kind == STEP_OUTERMOST || (step.kind == STEP_UNKNOWN && !stack_end))
        return false;
    if (step.kind == STEP_UNKNOWN)
        step = by_frame_pointer;
    uintptr_t low = frame->sp;
    uintptr_t high = stack_end ? stack_end : UINTPTR_MAX;
    frame->sp = (step.kind == STEP_FROM_SP ? frame->sp : frame->fp) + (uintptr_t)step.base;
    if (!load(frame->sp + (uintptr_t)step.return_address, low, high, &frame->pc))
        return false;
    frame->pc = without_signature(frame->pc);
    return frame->pc > 1 &&
           (step.frame_pointer == 0 ||
            load(frame->sp + (uintptr_t)step.frame_pointer, low, high, &frame->fp));
}

size_t unwind(struct code_cache *cache, uintptr_t *calls, size_t capacity)
{
    struct registers frame = read_registers();
    uintptr_t stack_end = code_stack_end(cache, frame.sp);
    size_t count = 0;
    bool has_guessed = false;
    while (count < capacity) {
        calls[count++] = frame.pc - 1;
        struct step step = code_at(cache, frame.pc - 1)->step;
        if (step.kind == STEP_COMPLEX)
            return has_guessed ? count : unwind_thoroughly((struct collection){calls, capacity, 0});
        has_guessed = has_guessed || step.kind == STEP_UNKNOWN;
        if (!step_out(&frame, step, stack_end))
            break;
    }
    return count;
}

#else

size_t unwind(struct code_cache *cache, uintptr_t *calls, size_t capacity)
{
    (void)cache;
    return unwind_thoroughly((struct collection){calls, capacity, 0});
}

#endif
