/* Threads are spread over shards, so that they seldom write to the same cache line. */
#pragma once

#include "base/base.h"

enum {
    THREAD_SHARDS = 8,
    MAX_THREAD_NUMBER = (1 << 28) - 1
};

extern PER_THREAD uint32_t own_thread_number;
RARE uint32_t thread_take_number(void);

/* From 1 up. Unlike a thread's id, it costs no system call, and is the same after fork(). */
static inline uint32_t thread_number(void)
{
    return own_thread_number ? own_thread_number : thread_take_number();
}

static inline uint32_t thread_shard(void)
{
    return thread_number() % THREAD_SHARDS;
}
