/* The shim's unwinder must find the frames that _Unwind_Backtrace() finds. */
#include "runtime/settings.h"
#include "stack/stack_cache.h"

#include <alloca.h>
#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unwind.h>

#define OWN_FRAME __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME(value) __asm__ volatile("" : : "r"(value) : "memory")

static struct walk ours;
static struct {
    uintptr_t calls[1000];
    size_t count;
} reference;

static void start(void)
{
    settings.trace = "off";
}

TestSuite(unwind, .init = start);

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *unused)
{
    (void)unused;
    int was_interrupted = 0;
    if (_Unwind_GetIP(context) == 0 || reference.count == COUNT_OF(reference.calls))
        return _URC_END_OF_STACK;
    uintptr_t pc = _Unwind_GetIPInfo(context, &was_interrupted);
    reference.calls[reference.count++] = was_interrupted ? pc : pc - 1;
    return _URC_NO_REASON;
}

OWN_FRAME static void walk_both_ways(void)
{
    struct pc_cache *cache = pc_cache_new();
    unwind(cache, read_registers(), &ours);
    reference.count = 0;
    _Unwind_Backtrace(collect, NULL);
    free(cache);
}

static size_t position_of(uintptr_t call, const uintptr_t *calls, size_t count)
{
    size_t position = 0;
    while (position < count && calls[position] != call)
        position++;
    return position;
}

/* The walks start at different places, so they are compared from the first frame that they share.
 */
static void expect_agreement(size_t least_frames)
{
    size_t first = 0;
    while (first < ours.count &&
           position_of(ours.calls[first], reference.calls, reference.count) == reference.count)
        first++;
    cr_assert_leq(first, 3);
    size_t skipped = position_of(ours.calls[first], reference.calls, reference.count);
    size_t shared = MIN(reference.count - skipped, MAX_NATIVE_FRAMES - first);
    cr_assert_leq(skipped, 2);
    cr_assert_geq(shared, least_frames);
    cr_assert_eq(ours.count - first, shared);
    cr_expect_arr_eq(ours.calls + first, reference.calls + skipped, shared * sizeof *ours.calls);
    cr_expect_leq(ours.read_count, MAX_READS);
}

OWN_FRAME static void recurse(size_t depth)
{
    if (depth == 0)
        walk_both_ways();
    else
        recurse(depth - 1);
    KEEP_FRAME(depth);
}

/* A frame whose size varies can only be left by its frame pointer. */
OWN_FRAME static void recurse_with_alloca(size_t depth)
{
    char *room = alloca(100 * depth + 1);
    if (depth == 0)
        recurse(2);
    else
        recurse_with_alloca(depth - 1);
    KEEP_FRAME(room);
}

Test(unwind, ordinary_frames)
{
    recurse(20);
    expect_agreement(21);
}

Test(unwind, frames_of_varying_size)
{
    recurse_with_alloca(10);
    expect_agreement(14);
}

Test(unwind, a_deep_stack_keeps_its_innermost_frames)
{
    recurse(500);
    cr_expect_eq(ours.count, MAX_NATIVE_FRAMES);
    expect_agreement(MAX_NATIVE_FRAMES - 3);
}

static int walk_and_compare(const void *a, const void *b)
{
    recurse(1);
    return *(const int *)a - *(const int *)b;
}

Test(unwind, through_the_c_library)
{
    int numbers[] = {2, 1};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, walk_and_compare);
    expect_agreement(5);
}

static void *walk_in_a_thread(void *unused)
{
    recurse_with_alloca(3);
    return unused;
}

Test(unwind, to_the_start_of_a_thread)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, walk_in_a_thread, NULL), 0);
    pthread_join(thread, NULL);
    expect_agreement(8);
}

static void walk_in_a_handler(int number)
{
    recurse(1);
    KEEP_FRAME(number);
}

Test(unwind, through_a_signal_frame)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = walk_in_a_handler}, NULL);
    raise(SIGUSR1);
    expect_agreement(6);
}

/* Marks the cached stack, as origin.c does. Returns the mark that it had, or 0 if it is new. */
OWN_FRAME static trace_ref exchange_mark(trace_ref mark)
{
    struct native_stack *stack = native_stack_here(0);
    trace_ref old = stack->stack;
    stack->stack = mark;
    return old;
}

/* The two calls have one stack pointer, and differ only in a return address. */
OWN_FRAME static void mark_from_two_places(trace_ref *marks)
{
    marks[0] = exchange_mark(1);
    marks[1] = exchange_mark(2);
}

Test(unwind, the_stack_cache_tells_callers_apart_until_a_library_is_unloaded)
{
    trace_ref marks[3][2];
    /* Volatile, or the compiler could unroll the loop into three callers. */
    for (volatile size_t round = 0; round < COUNT_OF(marks); round++) {
        modules_epoch += round == 2;
        mark_from_two_places(marks[round]);
    }
    const trace_ref expected[3][2] = {{0, 0}, {1, 2}, {0, 0}};
    cr_expect_arr_eq(marks, expected, sizeof marks);
}
