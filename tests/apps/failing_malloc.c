/* For LD_PRELOAD: fails the shim's own allocations from number $FAIL_FROM on, $FAIL_COUNT times. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");

static bool fails_for(void *caller)
{
    static long seen;
    Dl_info where;
    const char *from = getenv("FAIL_FROM");
    const char *count = getenv("FAIL_COUNT");
    if (!from || !count || !dladdr(caller, &where) || !strstr(where.dli_fname, "libgpushim"))
        return false;
    long position = seen++ - strtol(from, NULL, 10);
    return position >= 0 && position < strtol(count, NULL, 10);
}

void *malloc(size_t size)
{
    return fails_for(__builtin_return_address(0)) ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails_for(__builtin_return_address(0)) ? NULL : real_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return fails_for(__builtin_return_address(0)) ? NULL : real_realloc(old, size);
}
