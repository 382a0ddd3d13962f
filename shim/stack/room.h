/* Room on the stack for deep work: parsing, planning, and a driver's compiler. */
#pragma once

#include "base/arena.h"

/* Calls `work`, on a spare stack if this one may be too small. False if none could be mapped. */
bool stack_with_room(void (*work)(void *context), void *context);
/* arena_try() in the same way. */
bool arena_try_with_room(struct arena *arena, void (*work)(void *context), void *context);
