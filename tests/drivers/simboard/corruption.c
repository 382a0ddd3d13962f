/*
 * The effect of a faulty compiler. To spoil only what a kernel wrote, every buffer is read before
 * the launch and after it, so such a launch blocks.
 */
#include "drivers/simboard/simboard.h"

#include <pthread.h>

struct watched {
    cl_mem buffer;
    size_t size;
    unsigned char *before;
};

/* Held from remember_buffers to corrupt_output. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched watched[4096];
static size_t watched_count;

static void forget(cl_mem buffer, void *entry)
{
    (void)buffer;
    ((struct watched *)entry)->buffer = NULL;
}

void watch_buffer(cl_mem buffer, size_t size)
{
    pthread_mutex_lock(&lock);
    if (watched_count == COUNT_OF(watched))
        give_up("too many buffers", "miscompiles");
    watched[watched_count] = (struct watched){buffer, size, NULL};
    pocl.clSetMemObjectDestructorCallback(buffer, forget, &watched[watched_count++]);
    pthread_mutex_unlock(&lock);
}

static unsigned char *contents(cl_command_queue queue, const struct watched *entry)
{
    unsigned char *bytes = entry->buffer ? calloc(1, entry->size) : NULL;
    if (bytes)
        pocl.clEnqueueReadBuffer(queue, entry->buffer, CL_TRUE, 0, entry->size, bytes, 0, NULL,
                                 NULL);
    return bytes;
}

void remember_buffers(cl_command_queue queue)
{
    pthread_mutex_lock(&lock);
    pocl.clFinish(queue);
    for (size_t i = 0; i < watched_count; i++)
        watched[i].before = contents(queue, &watched[i]);
}

static bool corrupt_first_change(cl_command_queue queue, const struct watched *entry)
{
    unsigned char *after = entry->before ? contents(queue, entry) : NULL;
    size_t at = 0;
    while (after && at < entry->size && after[at] == entry->before[at])
        at++;
    bool is_changed = after && at < entry->size;
    if (is_changed) {
        after[at] ^= 1;
        pocl.clEnqueueWriteBuffer(queue, entry->buffer, CL_TRUE, at, 1, after + at, 0, NULL, NULL);
    }
    free(after);
    return is_changed;
}

void corrupt_output(cl_command_queue queue)
{
    bool is_done = false;
    pocl.clFinish(queue);
    for (size_t i = 0; i < watched_count; i++) {
        is_done = is_done || corrupt_first_change(queue, &watched[i]);
        free(watched[i].before);
    }
    pthread_mutex_unlock(&lock);
}
