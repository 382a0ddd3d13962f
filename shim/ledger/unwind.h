/* Walks the native stack of the calling thread. */
#pragma once

#include "ledger/code.h"

/* Stores, innermost first, an address inside each call on the stack. Returns how many. */
size_t unwind(struct code_cache *cache, uintptr_t *calls, size_t capacity);
