#include "opencl/state/command_buffers.h"

#include "base/hash_table.h"
#include "record/counters.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct recorded_launch {
    struct recorded_launch *next;
    struct trace_kernel *record;
    char kernel_name[];
};

struct command_buffer {
    const void *handle;
    struct recorded_launch *launches;
    UT_hash_handle hh;
};

static struct command_buffer *command_buffers;

static struct command_buffer *find_or_add(const void *handle)
{
    struct command_buffer *buffer = TABLE_FIND(command_buffers, handle, handle);
    if (buffer || !(buffer = calloc(1, sizeof *buffer)))
        return buffer;
    buffer->handle = handle;
    if (TABLE_ADD(command_buffers, handle, buffer))
        return buffer;
    free(buffer);
    return NULL;
}

void command_buffer_add_launch(const void *handle, const char *kernel_name)
{
    size_t name_size = strlen(kernel_name) + 1;
    SCOPED_LOCK(LOCK_COMMAND_BUFFERS);
    struct command_buffer *buffer = find_or_add(handle);
    struct recorded_launch *launch = buffer ? malloc(sizeof *launch + name_size) : NULL;
    if (!launch)
        return;
    *launch = (struct recorded_launch){.next = buffer->launches};
    memcpy(launch->kernel_name, kernel_name, name_size);
    buffer->launches = launch;
}

static struct recorded_launch *launches_of(const void *handle)
{
    SCOPED_LOCK(LOCK_COMMAND_BUFFERS);
    const struct command_buffer *buffer = TABLE_FIND(command_buffers, handle, handle);
    return buffer ? buffer->launches : NULL;
}

/* The list stays for as long as the caller's handle is valid, and only ever grows at its head. */
void command_buffer_count_launches(const void *handle)
{
    for (struct recorded_launch *launch = launches_of(handle); launch; launch = launch->next)
        counter_add_launch(&launch->record, launch->kernel_name);
}

void command_buffer_released(const void *handle)
{
    SCOPED_LOCK(LOCK_COMMAND_BUFFERS);
    struct command_buffer *buffer = TABLE_FIND(command_buffers, handle, handle);
    if (!buffer)
        return;
    TABLE_REMOVE(command_buffers, buffer);
    for (struct recorded_launch *next, *launch = buffer->launches; launch; launch = next) {
        next = launch->next;
        free(launch);
    }
    free(buffer);
}
