#include "runtime/thread_shards.h"

uint32_t thread_number(void)
{
    static _Atomic uint32_t threads;
    static PER_THREAD uint32_t number;
    if (!number)
        number = threads++ % MAX_THREAD_NUMBER + 1;
    return number;
}

uint32_t thread_shard(void)
{
    return thread_number() % THREAD_SHARDS;
}
