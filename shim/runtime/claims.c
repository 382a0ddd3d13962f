#include "runtime/claims.h"

#include "runtime/host.h"
#include "runtime/thread_shards.h"

#include <stdlib.h>

enum {
    MAX_CLAIMS = 8
};

/* Made at the thread's first claim. A slot is free while its id is 0. The id is set last. */
static PER_THREAD struct claim *slots;
static PER_THREAD uint32_t claims_made;

RARE static void make_slots(void)
{
    KEEP_ERRNO;
    SCOPED_UNINTERRUPTED;
    if (!slots)
        slots = calloc(MAX_CLAIMS, sizeof *slots);
}

static struct claim *slot_with(uint64_t id)
{
    for (size_t i = 0; slots && i < MAX_CLAIMS; i++) {
        if (slots[i].id == id)
            return &slots[i];
    }
    return NULL;
}

struct claim claim_begin(enum claim_kind kind, void (*undo)(void *object), void *object)
{
    struct claim claim = {undo, object, kind, 0};
    if (!slots)
        make_slots();
    struct claim *slot = slot_with(0);
    if (slot) {
        *slot = claim;
        /* With the thread's number, since a coroutine may go on in another thread. */
        claim.id = (uint64_t)thread_number() << 32 | ++claims_made;
        PUBLISH(slot->id, claim.id);
    }
    return claim;
}

bool claim_end(const struct claim *claim)
{
    if (!claim->id)
        return true;
    struct claim *slot = slot_with(claim->id);
    if (slot)
        PUBLISH(slot->id, 0);
    return slot != NULL;
}

void claim_undo(const struct claim *claim)
{
    if (claim->undo && claim_end(claim))
        claim->undo(claim->object);
}

void claims_abandon(enum claim_kind least)
{
    for (size_t i = slots ? MAX_CLAIMS : 0; i-- > 0;) {
        struct claim claim = slots[i];
        if (claim.id && claim.kind >= least) {
            KEEP_ERRNO;
            SCOPED_UNINTERRUPTED;
            claim_undo(&claim);
        }
    }
}

void claims_end_thread(void)
{
    SCOPED_UNINTERRUPTED;
    free(slots);
    slots = NULL;
}
