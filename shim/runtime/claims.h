/*
 * What a thread holds across a call to a driver, and must give back even if that call never
 * returns.
 *
 * A claim is undone when its call is found to be abandoned, when the thread ends, or when the
 * driver hands control to a callback of the program's, which may not come back. That can be long
 * after the frame has gone, so the object is on the heap, and the claim keeps it alive.
 */
#pragma once

#include "base/base.h"

enum claim_kind {
    CLAIM_PRIVATE,
    CLAIM_AWAITED /* other threads wait for it, so exit() undoes it too, before it joins them */
};

struct claim {
    void (*undo)(void *object);
    void *object;
    enum claim_kind kind;
    uint64_t id; /* 0 if the thread has no room for it, so that it cannot be undone for it */
};

struct claim claim_begin(enum claim_kind kind, void (*undo)(void *object), void *object);
/* False if the claim has been undone, after which its object must not be touched. */
bool claim_end(const struct claim *claim);
/* Undoes it now, unless that has been done. A zeroed claim is left alone. */
void claim_undo(const struct claim *claim);

/* Calls `undo` once: when the enclosing block ends, or when its call is abandoned. */
#define SCOPED_CLAIM(kind, undo, object) \
    ON_SCOPE_EXIT(claim_undo)            \
    __attribute__((unused)) const struct claim claimed = claim_begin(kind, undo, object)

/* Undoes the calling thread's claims of that kind or a later one, newest first. */
void claims_abandon(enum claim_kind least);
/* Frees what the calling thread kept its claims in. It must have none left. */
void claims_end_thread(void);
