#include "runtime/locks.h"

#include <pthread.h>

/* Zero is PTHREAD_MUTEX_INITIALIZER, so they work before any constructor. */
static struct {
    _Alignas(CACHE_LINE) pthread_mutex_t mutex;
} locks[LOCK_COUNT];

enum lock lock_acquire(enum lock lock)
{
    pthread_mutex_lock(&locks[lock].mutex);
    return lock;
}

void lock_release(const enum lock *lock)
{
    pthread_mutex_unlock(&locks[*lock].mutex);
}

static void lock_all(void)
{
    for (enum lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_acquire(lock);
}

static void unlock_all(void)
{
    for (enum lock lock = 0; lock < LOCK_COUNT; lock++)
        lock_release(&lock);
}

/* A child must not inherit a lock held by a thread that it does not inherit. */
__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
