/*
 * A handler returns to two instructions that call sigreturn. They are recognised by their bytes,
 * since the vDSO, musl and qemu-user give them no unwind tables. The interrupted registers are in a
 * ucontext_t on the stack.
 */
#include "stack/signal_frame.h"

#include "base/readable.h"

#include <signal.h>
#include <ucontext.h>

#define IN_CONTEXT(field) offsetof(ucontext_t, uc_mcontext.field)

struct trampoline {
    const char *code;
    size_t size;
    size_t context; /* how far above the stack pointer the ucontext_t is */
};

/* clang-format off */
#if defined(__x86_64__)
static const struct trampoline trampolines[] = {
    {"\x48\xC7\xC0\x0F\x00\x00\x00\x0F\x05", 9, 0}, /* mov $15, %rax; syscall */
};
static const size_t saved[REGISTER_COUNT] = {
    [REGISTER_SP] = IN_CONTEXT(gregs[REG_RSP]),
    [REGISTER_PC] = IN_CONTEXT(gregs[REG_RIP]),
    [REGISTER_FP] = IN_CONTEXT(gregs[REG_RBP]),
};
#elif defined(__aarch64__)
static const struct trampoline trampolines[] = {
    {"\x68\x11\x80\xD2\x01\x00\x00\xD4", 8, sizeof(siginfo_t)}, /* mov x8, #139; svc #0 */
};
static const size_t saved[REGISTER_COUNT] = {
    [REGISTER_SP] = IN_CONTEXT(sp),
    [REGISTER_PC] = IN_CONTEXT(pc),
    [REGISTER_FP] = IN_CONTEXT(regs[29]),
    [REGISTER_LINK] = IN_CONTEXT(regs[30]),
};
#else
static const struct trampoline trampolines[] = {
    {"\x77\x70\xA0\xE3\x00\x00\x00\xEF", 8, 0},                 /* mov r7, #119; svc #0 */
    {"\xAD\x70\xA0\xE3\x00\x00\x00\xEF", 8, sizeof(siginfo_t)}, /* mov r7, #173; svc #0 */
    {"\x4F\xF0\x77\x07\x00\xDF", 6, 0},                         /* the same in Thumb-2 */
    {"\x4F\xF0\xAD\x07\x00\xDF", 6, sizeof(siginfo_t)},
    {"\x77\x27\x00\xDF", 4, 0},                                 /* and in Thumb */
    {"\xAD\x27\x00\xDF", 4, sizeof(siginfo_t)},
};
static const size_t saved[REGISTER_COUNT] = {
    [REGISTER_SP] = IN_CONTEXT(arm_sp),
    [REGISTER_PC] = IN_CONTEXT(arm_pc),
    [REGISTER_FP] = IN_CONTEXT(arm_fp),
    [REGISTER_LINK] = IN_CONTEXT(arm_lr),
    [REGISTER_THUMB_FP] = IN_CONTEXT(arm_r7),
};
#endif
/* clang-format on */

/* Not memcmp(), which a sanitizer would check: the address may be any number at all. */
UNSANITIZED static bool is_at(const struct trampoline *trampoline, uintptr_t address)
{
    if (!memory_is_readable(address, trampoline->size))
        return false;
    size_t same = 0;
    while (same < trampoline->size && ((const char *)address)[same] == trampoline->code[same])
        same++;
    return same == trampoline->size;
}

struct step signal_step_at(uintptr_t return_address)
{
    struct step step = {.kind = STEP_UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(trampolines); i++) {
        if (!is_at(&trampolines[i], return_address))
            continue;
        step.kind = STEP_SIGNAL;
        for (size_t number = 0; number < REGISTER_COUNT; number++)
            step.rules[number] =
                stored_at(REGISTER_SP, (int64_t)(trampolines[i].context + saved[number]));
    }
    return step;
}
