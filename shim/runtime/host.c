#include "runtime/host.h"

#include "base/signals.h"

static PER_THREAD struct {
    int depth;
    int cancel_state; /* this and the mask are the program's */
    sigset_t mask;
} own;

int cancel_disable(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void cancel_restore(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

int uninterrupted_begin(void)
{
    if (own.depth == 0) {
        signals_hold(&own.mask);
        own.cancel_state = cancel_disable();
    }
    return own.depth++;
}

void uninterrupted_end(const int *begun)
{
    own.depth = *begun;
    if (own.depth == 0) {
        cancel_restore(&own.cancel_state);
        signals_restore(&own.mask);
    }
}

void uninterrupted_abandon(void)
{
    if (own.depth > 0)
        uninterrupted_end(&(int){0});
}

void once_begin(struct once *once, void (*function)(void))
{
    SCOPED_UNINTERRUPTED;
    pthread_once(&once->control, function);
    once->is_done = true;
}
