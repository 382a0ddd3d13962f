/* What may be read of the stack that the calling thread is on. */
#pragma once

#include "base/base.h"

struct extent {
    uintptr_t start;
    uintptr_t end;
};

static inline bool extent_holds(struct extent extent, uintptr_t address)
{
    return address - extent.start < extent.end - extent.start;
}

/* The stack that the thread was born with, or as much of it as is certain. It may be empty. */
struct extent extent_of_own_stack(void);

/* What is known to be readable, given a stack pointer that is in use. */
struct extent extent_in_use(uintptr_t sp);

/* Moves `readable` to the page of `address`. False if that cannot be read. */
bool extent_move(struct extent *readable, uintptr_t address);

/* Reads a word, if it can be read. A wild address is no error of the program's. */
UNSANITIZED static inline bool stack_word(struct extent *readable, uintptr_t address,
                                          uintptr_t *word)
{
    bool is_inside = address >= readable->start && address < readable->end;
    if (address % sizeof *word != 0 || !(is_inside || extent_move(readable, address)))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}
