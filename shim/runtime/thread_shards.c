#include "runtime/thread_shards.h"

PER_THREAD uint32_t own_thread_number;

uint32_t thread_take_number(void)
{
    static _Atomic uint32_t threads;
    return own_thread_number = threads++ % MAX_THREAD_NUMBER + 1;
}
