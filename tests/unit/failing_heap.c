#include "unit/failing_heap.h"

#include <stdbool.h>
#include <stddef.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");

static bool is_armed;
static long successes_left;

void heap_fail_after(long successes)
{
    is_armed = true;
    successes_left = successes;
}

void heap_recover(void)
{
    is_armed = false;
}

static bool fails(void)
{
    return is_armed && successes_left-- <= 0;
}

void *failing_malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}
