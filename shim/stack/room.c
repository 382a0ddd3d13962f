/*
 * A thread may have 16 KiB of stack, and a coroutine less. The shim's ordinary calls need little,
 * and the compiler limits each frame. Anything deep goes through here.
 *
 * The stack is changed only when it must be. A garbage collector that stops threads with a signal
 * expects to find each on its own stack, and such hosts have large ones.
 */
#include "stack/room.h"

#include "base/readable.h"
#include "stack/cursor.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
    ENOUGH = 256 * 1024,
    SPARE_SIZE = 8 * 1024 * 1024, /* what compilers are tested with. Few pages are ever touched */
    GUARD_SIZE = 64 * 1024,
    MOST_FRAMES = 256,
};

/* In switch.S. */
void call_on_stack(void *context, void (*work)(void *context), void *top);

/*
 * A coroutine's stack may be an array on the thread's own. Its frames then end at an address that
 * nothing was called from. A thread's end at its first function, or in generated code.
 */
__attribute__((noinline)) static bool may_be_in_a_coroutine(void)
{
    struct cursor cursor = cursor_at(read_registers(), NULL, 0);
    for (size_t count = 0; count < MOST_FRAMES; count++) {
        struct module module;
        uintptr_t address = cursor_address(&cursor);
        bool is_in_module = module_at(address, &module);
        struct step step = step_at(is_in_module ? &module : NULL, address);
        if (step.kind == STEP_OUTERMOST)
            return false;
        if (step.kind == STEP_UNKNOWN)
            return is_in_module || !memory_is_readable(address, 1);
        /* A handler's alternate stack may be such an array too. */
        if (step.kind == STEP_SIGNAL || !cursor_step(&cursor, &step))
            return true;
    }
    return false;
}

static bool has_room(void)
{
    struct extent own = extent_of_own_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return extent_holds(own, here) && here - own.start >= ENOUGH && !may_be_in_a_coroutine();
}

bool stack_with_room(void (*work)(void *context), void *context)
{
    if (has_room()) {
        work(context);
        return true;
    }
    char *spare = mmap(NULL, SPARE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (spare == MAP_FAILED)
        return false;
    mprotect(spare, GUARD_SIZE, PROT_NONE);
    call_on_stack(context, work, spare + SPARE_SIZE);
    munmap(spare, SPARE_SIZE);
    return true;
}

struct attempt {
    struct arena *arena;
    void (*work)(void *context);
    void *context;
    bool is_done;
};

static void make_attempt(void *context)
{
    struct attempt *attempt = context;
    attempt->is_done = arena_try(attempt->arena, attempt->work, attempt->context);
}

bool arena_try_with_room(struct arena *arena, void (*work)(void *context), void *context)
{
    struct attempt attempt = {arena, work, context, false};
    if (!stack_with_room(make_attempt, &attempt))
        snprintf(arena->problem, sizeof arena->problem, "out of memory");
    return attempt.is_done;
}
