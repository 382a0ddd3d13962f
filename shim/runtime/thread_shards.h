/* Threads are spread over shards, so that they seldom write to the same cache line. */
#pragma once

#include "base/base.h"

enum {
    THREAD_SHARDS = 8,
    MAX_THREAD_NUMBER = (1 << 28) - 1
};

/* From 1 up. Unlike a thread's id, it costs no system call, and is the same after fork(). */
uint32_t thread_number(void);
uint32_t thread_shard(void);
