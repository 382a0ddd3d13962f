#include "opencl/emulate/user_events.h"

#include "runtime/log.h"

#include <stdatomic.h>

enum {
    HAS_USER_EVENTS = 1,
    HAS_STRICTER_ORDER = 2,
    HAS_BOTH = 3,
};

static _Atomic long unset;

static void note(unsigned fact)
{
    static _Atomic unsigned facts;
    unsigned before = atomic_fetch_or(&facts, fact);
    if (before != HAS_BOTH && (before | fact) == HAS_BOTH)
        log_line(
            "the program makes user events, and commands of an out-of-order queue run in order "
            "here. It will hang if it waits for a later command before it sets such an event.");
}

void user_events_note_made(void)
{
    unset++;
    note(HAS_USER_EVENTS);
}

void user_events_note_set(void)
{
    unset--;
}

bool user_events_are_unset(void)
{
    return unset > 0;
}

void user_events_note_stricter_order(void)
{
    note(HAS_STRICTER_ORDER);
}
