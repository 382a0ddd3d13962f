/* Finds the allocation that holds an address. It looks at every object, so it is slow. */
#pragma once

#include "ledger/ledger.h"

struct allocation {
    uintptr_t address;
    uint64_t size;
};

bool ledger_allocation_at(uintptr_t address, enum trace_kind kind, struct allocation *found);
