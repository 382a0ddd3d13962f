#include "runtime/thread_shards.h"

uint32_t thread_shard(void)
{
    static _Atomic uint32_t threads;
    static PER_THREAD uint32_t number;
    if (!number)
        number = ++threads;
    return number % THREAD_SHARDS;
}
