#include "opencl/state/queues.h"

#include "base/hash_table.h"
#include "runtime/locks.h"

#include <stdlib.h>

/* Events outlive their queue, so the record stays until its handle is given to another. */
struct profiled_queue {
    UT_hash_handle hh;
    cl_command_queue handle;
    struct queue_properties asked;
};

static struct profiled_queue *queues;

void queue_made(cl_command_queue handle, const struct queue_properties *asked)
{
    SCOPED_LOCK(LOCK_PROFILED_QUEUES);
    struct profiled_queue *stale = TABLE_FIND(queues, handle, handle);
    if (stale)
        TABLE_REMOVE(queues, stale);
    free(stale);
    struct profiled_queue *queue = asked ? malloc(sizeof *queue) : NULL;
    if (!queue)
        return;
    *queue = (struct profiled_queue){.handle = handle, .asked = *asked};
    if (!TABLE_ADD(queues, handle, queue))
        free(queue);
}

bool queue_hides_profiling(cl_command_queue handle, struct queue_properties *asked)
{
    SCOPED_LOCK(LOCK_PROFILED_QUEUES);
    const struct profiled_queue *queue = TABLE_FIND(queues, handle, handle);
    if (queue)
        *asked = queue->asked;
    return queue != NULL;
}
