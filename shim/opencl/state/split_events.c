#include "opencl/state/split_events.h"

#include "base/hash_table.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct split_event {
    UT_hash_handle hh;
    cl_event handle;
    cl_event first;
    __typeof__(&clReleaseEvent) release;
    size_t users;
};

static struct split_event *events;
static _Atomic size_t count; /* so that other programs' events take no lock */

static bool enter(struct split_event *record)
{
    SCOPED_LOCK(LOCK_SPLIT_EVENTS);
    /* One whose end we missed is abandoned: its context may be gone. */
    struct split_event *stale = TABLE_FIND(events, handle, record->handle);
    if (stale)
        TABLE_REMOVE(events, stale);
    free(stale);
    bool is_added = TABLE_ADD(events, handle, record);
    count = HASH_COUNT(events);
    return is_added;
}

bool split_event_add(struct cl_call *call, cl_event event, cl_event first)
{
    struct split_event *record = first ? malloc(sizeof *record) : NULL;
    if (!record)
        return false;
    *record = (struct split_event){
        .handle = event, .first = first, .release = DRIVER(call, clReleaseEvent), .users = 1};
    if (enter(record))
        return true;
    free(record);
    return false;
}

void split_event_ref(cl_event event)
{
    if (count == 0)
        return;
    SCOPED_LOCK(LOCK_SPLIT_EVENTS);
    struct split_event *record = TABLE_FIND(events, handle, event);
    if (record)
        record->users++;
}

static struct split_event *take_if_last(cl_event event)
{
    SCOPED_LOCK(LOCK_SPLIT_EVENTS);
    struct split_event *record = TABLE_FIND(events, handle, event);
    if (!record || --record->users > 0)
        return NULL;
    TABLE_REMOVE(events, record);
    count--;
    return record;
}

void split_event_unref(cl_event event)
{
    struct split_event *record = count > 0 ? take_if_last(event) : NULL;
    if (!record)
        return;
    KEEP_ERRNO;
    record->release(record->first);
    free(record);
}

cl_event split_event_first(cl_event event)
{
    if (count == 0)
        return event;
    SCOPED_LOCK(LOCK_SPLIT_EVENTS);
    const struct split_event *record = TABLE_FIND(events, handle, event);
    return record ? record->first : event;
}
