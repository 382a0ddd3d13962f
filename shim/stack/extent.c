#include "stack/extent.h"

#include "base/readable.h"

#include <pthread.h>

enum {
    /*
     * With no limit on its size, the main thread's stack is said to reach down to the heap, which
     * then grows into that range. The kernel keeps at least this much clear under the top.
     */
    MOST_CERTAIN = 64 * 1024 * 1024
};

RARE static struct extent ask_for_own_stack(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t end = (uintptr_t)start + size;
    return (struct extent){end - MIN(size, MOST_CERTAIN), end};
}

struct extent extent_of_own_stack(void)
{
    static PER_THREAD struct extent own;
    static PER_THREAD bool has_asked;
    if (!has_asked) {
        has_asked = true;
        own = ask_for_own_stack();
    }
    return own;
}

static struct extent page_of(uintptr_t address)
{
    uintptr_t start = address - address % SMALLEST_PAGE;
    return (struct extent){start, start + SMALLEST_PAGE};
}

struct extent extent_in_use(uintptr_t sp)
{
    struct extent own = extent_of_own_stack();
    return extent_holds(own, sp) ? (struct extent){sp, own.end} : page_of(sp);
}

bool extent_move(struct extent *readable, uintptr_t address)
{
    if (!memory_is_readable(address, sizeof address))
        return false;
    *readable = page_of(address);
    return true;
}
