#include "runtime/thread_shards.h"

uint32_t lane_of_thread(void)
{
    static _Atomic uint32_t threads;
    static PER_THREAD uint32_t number;
    if (!number)
        number = ++threads;
    return number % LANES;
}
