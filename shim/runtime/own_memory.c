#include "runtime/own_memory.h"

#include "base/base.h"

static uint64_t own_bytes;

void own_memory_add(int64_t bytes)
{
    ADD(own_bytes, (uint64_t)bytes);
}

uint64_t own_memory_bytes(void)
{
    return LOAD(own_bytes);
}
