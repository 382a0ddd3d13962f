/* Threads are spread over shards, so that they seldom write to the same cache line. */
#pragma once

#include "base/base.h"

enum {
    THREAD_SHARDS = 8
};

uint32_t thread_shard(void);
