#include "opencl/state/disguises.h"

#include "base/hash_table.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct disguise {
    UT_hash_handle hh;
    const void *handle;
    uint32_t answer;
};

static struct disguise *disguises;
static _Atomic size_t count; /* most programs have none, and so take no lock */

void disguise_set(const void *handle, uint32_t answer)
{
    disguise_forget(handle);
    struct disguise *disguise = malloc(sizeof *disguise);
    if (!disguise)
        return;
    *disguise = (struct disguise){.handle = handle, .answer = answer};
    SCOPED_LOCK(LOCK_DISGUISES);
    if (TABLE_ADD(disguises, handle, disguise))
        count++;
    else
        free(disguise);
}

uint32_t disguise_of(const void *handle)
{
    if (count == 0)
        return 0;
    SCOPED_LOCK(LOCK_DISGUISES);
    const struct disguise *disguise = TABLE_FIND(disguises, handle, handle);
    return disguise ? disguise->answer : 0;
}

void disguise_forget(const void *handle)
{
    if (count == 0)
        return;
    SCOPED_LOCK(LOCK_DISGUISES);
    struct disguise *disguise = TABLE_FIND(disguises, handle, handle);
    if (!disguise)
        return;
    TABLE_REMOVE(disguises, disguise);
    free(disguise);
    count--;
}
