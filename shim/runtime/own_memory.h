/* The memory that the shim keeps for itself, so that it is never taken for the program's growth. */
#pragma once

#include <stdint.h>

/* For a store that can reach megabytes. `bytes` is negative when they are given back. */
void own_memory_add(int64_t bytes);
uint64_t own_memory_bytes(void);
