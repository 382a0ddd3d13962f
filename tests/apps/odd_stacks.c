/* Leaks a buffer from stacks that mislead an unwinder. It builds for every architecture. */
#include "apps/support.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
    PAGE = 4096,
    STACK = 64 * 1024,
    GUARD = 256 * 1024,
};

/* Starts a coroutine as small libraries do: on `top`, with a made-up caller. */
void jump_in(void (*entry)(void), void *top, uintptr_t return_address, uintptr_t frame_pointer);
/* Has no unwind tables. It keeps a chain of frame pointers, unless given one to use. */
typedef void bare_function(void (*work)(void), uintptr_t frame_pointer);
bare_function bare_call;
extern const char bare_call_end[];

__asm__(".globl jump_in, bare_call, bare_call_end");
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        "jump_in: mov %rsi, %rsp; push %rdx; mov %rcx, %rbp; jmp *%rdi\n"
        "bare_call: push %rbp; mov %rsp, %rbp; test %rsi, %rsi; cmovnz %rsi, %rbp\n"
        "call *%rdi; pop %rbp; ret\n"
        "bare_call_end: .popsection");
#elif defined(__aarch64__)
__asm__(".pushsection .text\n"
        "jump_in: mov sp, x1; mov x30, x2; mov x29, x3; mov x16, x0; br x16\n"
        "bare_call: stp x29, x30, [sp, #-16]!; mov x29, sp; cbz x1, 1f; mov x29, x1\n"
        "1: blr x0; ldp x29, x30, [sp], #16; ret\n"
        "bare_call_end: .popsection");
#else
__asm__(".pushsection .text.bare, \"ax\"; .arm; .balign 4\n"
        ".type jump_in, %function; .type bare_call, %function\n"
        "jump_in: mov sp, r1; mov lr, r2; mov r7, r3; mov r11, r3; bx r0\n"
        "bare_call: push {r4, r7, r11, lr}; mov r7, r1; mov r11, r1; blx r0\n"
        "pop {r4, r7, r11, pc}\n"
        "bare_call_end: .popsection");
#endif

static struct gpu the_gpu;
static volatile size_t unknown_size = 40;
static _Thread_local ucontext_t scheduler;

NOT_INLINED static void leak(void)
{
    REQUIRE(NEW_BUFFER(the_gpu, 100)); /* at: leak */
}

NOT_INLINED static void leak_from_realigned_frame(void)
{
    _Alignas(64) char aligned[64];
    char *varying = alloca(unknown_size);
    leak(); /* at: realigned */
    KEEP_FRAME(aligned);
    KEEP_FRAME(varying);
}

static void work(void)
{
    leak_from_realigned_frame(); /* at: work */
    KEEP_FRAME(0);
}

static void work_and_yield(void)
{
    work();
    setcontext(&scheduler);
}

/* With memory that cannot be read on both sides. */
static char *map_stack(void)
{
    char *start = mmap(NULL, STACK + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED && mprotect(start + GUARD, STACK, PROT_READ | PROT_WRITE) == 0);
    return start + GUARD;
}

static void run_context(void (*entry)(void), char *stack, size_t size)
{
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, entry, 0);
    swapcontext(&scheduler, &coroutine);
}

static void run_coroutine(char *top, uintptr_t return_address, uintptr_t frame_pointer)
{
    volatile bool has_run = false;
    getcontext(&scheduler);
    if (!has_run) {
        has_run = true;
        jump_in(work_and_yield, top, return_address, frame_pointer);
    }
}

NOT_INLINED static uintptr_t own_return_address(void)
{
    KEEP_FRAME(0);
    return (uintptr_t)__builtin_return_address(0);
}

/* Real return addresses, whose tables lead far up the stack, or wherever the frame pointer says. */
NOT_INLINED static uintptr_t inside_a_large_frame(void)
{
    char large[4 * PAGE];
    uintptr_t address = own_return_address();
    KEEP_FRAME(large);
    return address;
}

NOT_INLINED static uintptr_t inside_a_varying_frame(void)
{
    char *varying = alloca(unknown_size);
    uintptr_t address = own_return_address();
    KEEP_FRAME(varying);
    return address;
}

DEFINE(context)
{
    run_context(work, map_stack(), STACK);
}

static void *run_with_dummies(void *rounds)
{
    const uintptr_t dummies[] = {0,
                                 1,
                                 (uintptr_t)0xDEADDEADDEADDEAD,
                                 UINTPTR_MAX,
                                 (uintptr_t)abort,
                                 (uintptr_t)&the_gpu,
                                 inside_a_large_frame(),
                                 inside_a_varying_frame()};
    for (long round = 0; round < *(long *)rounds; round++) {
        char *top = map_stack() + STACK;
        const uintptr_t frame_pointers[] = {0, (uintptr_t)top + PAGE, UINTPTR_MAX - 15};
        for (size_t i = 0; i < COUNT_OF(dummies) * COUNT_OF(frame_pointers); i++)
            run_coroutine(top, dummies[i % COUNT_OF(dummies)],
                          frame_pointers[i / COUNT_OF(dummies)]);
        munmap(top - STACK - GUARD, STACK + 2 * GUARD);
    }
    return NULL;
}

/* Four threads make and free `number` stacks each, and run 24 coroutines on every stack. */
DEFINE(dummies)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, run_with_dummies, &number) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

/* The first walk runs on into a neighbour's stack, which has gone by the time of the second. */
DEFINE(freed_neighbour)
{
    char *top = map_stack() + STACK / 2;
    run_coroutine(top, inside_a_large_frame(), 0);
    munmap(top, STACK / 2);
    run_coroutine(top, inside_a_large_frame(), 0);
}

/* The coroutine's stack is part of the thread's, with a guard page that its frame pointer is in. */
DEFINE(carved)
{
    char room[STACK + 2 * PAGE];
    char *top = (char *)ROUND_UP((uintptr_t)room + STACK, PAGE);
    REQUIRE(mprotect(top, PAGE, PROT_NONE) == 0);
    run_coroutine(top, (uintptr_t)0xDEADDEADDEADDEAD, (uintptr_t)top + 64);
    REQUIRE(mprotect(top, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void work_with_a_wild_frame_pointer(void)
{
    bare_call(work, ROUND_UP((uintptr_t)sbrk(0), PAGE) + 1024 * PAGE);
}

/* With no limit on the stack's size, the heap grows into the range that the C library gives it. */
DEFINE(on_the_heap)
{
    CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1)));
    char *stack = sbrk(4 * STACK);
    run_context(work_with_a_wild_frame_pointer, stack + 2 * STACK, STACK);
}

DEFINE(wild_frame_pointer)
{
    work_with_a_wild_frame_pointer();
}

DEFINE(realigned)
{
    work(); /* at: caller-realigned */
    KEEP_FRAME(0);
}

DEFINE(no_tables)
{
    bare_call(work, 0); /* at: caller-no_tables */
    KEEP_FRAME(0);
}

DEFINE(generated)
{
    size_t size = (uintptr_t)bare_call_end - (uintptr_t)bare_call;
    char *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(code != MAP_FAILED);
    memcpy(code, (void *)bare_call, size);
    __builtin___clear_cache(code, code + size);
    ((bare_function *)code)(work, 0); /* at: caller-generated */
    KEEP_FRAME(0);
}

static void make_and_release(void)
{
    CHECK(clReleaseMemObject(NEW_BUFFER(the_gpu, 100)));
}

/* As Mono's code does. That is one stack, and must cost the memory of one. */
DEFINE(counter_for_a_frame_pointer)
{
    char *heap_end = NULL;
    for (volatile uintptr_t i = 1; i < 5000; i++) {
        heap_end = i == 10 ? sbrk(0) : heap_end;
        bare_call(make_and_release, i);
    }
    REQUIRE((char *)sbrk(0) - heap_end < 256 * 1024);
}

static void work_and_exit(int number)
{
    work();
    _exit(number == SIGSEGV ? 0 : 1);
}

/* A leaf, which on Arm keeps its return address in a register. */
NOT_INLINED static void fault(volatile int *nowhere)
{
    *nowhere = 1; /* at: fault */
}

/* Bit 0 of the number asks for an alternate stack, and bit 1 for the larger kind of frame. */
DEFINE(in_a_handler)
{
    int flags = (number & 1 ? SA_ONSTACK : 0) | (number & 2 ? SA_SIGINFO : 0);
    char *stack = map_stack();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = work_and_exit, .sa_flags = flags}, NULL);
    fault((int *)(stack + STACK)); /* at: caller-in_a_handler */
    KEEP_FRAME(0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(context),
        SCENARIO(dummies),
        SCENARIO(freed_neighbour),
        SCENARIO(carved),
        SCENARIO(realigned),
        SCENARIO(wild_frame_pointer),
        SCENARIO(on_the_heap),
        SCENARIO(no_tables),
        SCENARIO(generated),
        SCENARIO(in_a_handler),
        SCENARIO(counter_for_a_frame_pointer),
    };
    the_gpu = gpu_open();
    find_scenario(scenarios, COUNT_OF(scenarios), arguments[1])
        ->run(the_gpu, count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    gpu_close(the_gpu);
    return 0;
}
