/*
 * Stubs: the addresses at which GPU calls enter the shim.
 *
 * A stub is sixteen bytes of code (stub.inc) with a record of its own, a struct stub. It jumps to
 * the record's `entry`, a C function, adding one argument ahead of the program's: the ticket, which
 * is the record's address. The ticket travels as a double, because a floating-point argument can be
 * added without moving any integer register or stack word.
 *
 * There are two kinds. An exported stub has a function's name, and a linked program calls it; where
 * it leads depends on the caller (routes.h). A spare stub has no name. It is handed out in place of
 * a pointer that the program has looked up, and always leads to that pointer's function.
 *
 * Invariants:
 * - A stub never touches the stack, so the entry's return address is the program's.
 * - No function has more than two floating-point arguments; only those are moved along.
 * - A spare stub gets another binding only once the library of its last one has been unloaded.
 */
#pragma once

#define STUB_SIZE 16
#define STUB_RECORD_SIZE (4 * __SIZEOF_POINTER__)
/* A CUDA runtime looks up some 450 functions, and a user of OpenCL at most 150 in each library. */
#define SPARE_STUBS 2048
/* The last ones are kept for functions that have a row, without which leaks would be wrong. */
#define RESERVED_STUBS 512

#ifndef __ASSEMBLER__
#include "intercept/bindings.h"

struct stub {
    void *entry;
    const char *name;                      /* NULL for a spare stub */
    struct route *_Atomic routes;          /* of an exported stub */
    const struct binding *_Atomic binding; /* of a spare stub; NULL while it is free */
};

_Static_assert(sizeof(struct stub) == STUB_RECORD_SIZE && offsetof(struct stub, entry) == 0 &&
                   offsetof(struct stub, name) == sizeof(void *),
               "stub.inc lays out the same record");

static inline struct stub *stub_of_ticket(double ticket)
{
    struct stub *stub;
    memcpy(&stub, &ticket, sizeof(struct stub *));
    return stub;
}

/* A spare stub that leads through `entry` to the binding. Its bare function if there is none. */
void *stub_for(const struct binding *model, void *entry);
#endif
