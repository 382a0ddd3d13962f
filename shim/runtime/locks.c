#include "runtime/locks.h"

#include <pthread.h>

/* A cache line each. Zero is PTHREAD_MUTEX_INITIALIZER, so they work before any constructor. */
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCK_COUNT];

enum lock lock_take(enum lock lock)
{
    pthread_mutex_lock(&locks[lock].mutex);
    return lock;
}

void lock_drop(const enum lock *lock)
{
    pthread_mutex_unlock(&locks[*lock].mutex);
}

static void take_all(void)
{
    for (enum lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_take(lock);
}

static void drop_all(void)
{
    for (enum lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_drop(&lock);
}

/* A child must not inherit a lock held by a thread that it does not inherit. */
__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(take_all, drop_all, drop_all);
}
