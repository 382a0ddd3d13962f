/* Tells volatile memory that only atomic functions write from volatile memory that is assigned. */
#pragma once

#include "clc/tokens.h"

/* `at` is the position of a "volatile" in one declaration at file scope. In doubt, true. */
bool volatile_may_be_assigned(struct arena *arena, struct tokens declaration, size_t at);
