/*
 * futex() is told to compare a word and then to wake and move no thread. That reads the word and
 * does nothing else. mincore() and msync() would accept a guard page, a pipe needs descriptors, and
 * process_vm_readv() is missing under qemu-user and is fatal under some seccomp filters.
 */
#include "base/readable.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    COMPARE_AND_REQUEUE = 4 | 128 /* FUTEX_CMP_REQUEUE_PRIVATE */
};

static bool page_is_readable(uintptr_t page)
{
    KEEP_ERRNO;
    uint32_t other = 0;
    return syscall(SYS_futex, page, COMPARE_AND_REQUEUE, 0, NULL, &other, 0) == 0 ||
           errno == EAGAIN;
}

bool memory_is_readable(uintptr_t address, size_t size)
{
    if (address > UINTPTR_MAX - size - SMALLEST_PAGE)
        return false;
    for (uintptr_t page = address - address % SMALLEST_PAGE; page < address + size;
         page += SMALLEST_PAGE) {
        if (!page_is_readable(page))
            return false;
    }
    return true;
}
