/* Asks the kernel whether memory can be read, for addresses that may be wild. */
#pragma once

#include "base/base.h"

enum {
    SMALLEST_PAGE = 4096
};

/* It costs a system call for each page. Another thread can still unmap the memory afterwards. */
bool memory_is_readable(uintptr_t address, size_t size);
