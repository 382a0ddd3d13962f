/*
 * Each step is uninterrupted, so the file can be closed wherever its call is abandoned. That costs
 * little, since no signal cuts a write to a disk short either. A signal handler may still fork
 * between two steps, and the child must then leave its parent's file alone.
 */
#include "opencl/features/capture_output.h"

#include "base/files.h"
#include "base/version.h"
#include "opencl/features/capture_folder.h"
#include "opencl/features/capture_quota.h"
#include "runtime/host.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    GATHERED_SIZE = 64 * 1024,
    /* So that a capture which was begun can also be ended. */
    ROOM_TO_END = 1024,
};

/* Takes the result of a call that sets errno. */
static void check(struct capture_output *output, bool has_worked)
{
    if (!has_worked && !output->has_failed)
        capture_folder_fail(strerror(errno));
    output->has_failed |= !has_worked;
}

static bool can_go_on(struct capture_output *output)
{
    output->has_failed |= output->process != getpid();
    return !output->has_failed;
}

static void flush(struct capture_output *output)
{
    errno = ENOMEM;
    if (!output->has_failed)
        check(output, !output->pending.failed &&
                          file_write(output->file, output->pending.data, output->pending.length));
    text_free(&output->pending);
}

static void put(void *context, const void *data, size_t size)
{
    struct capture_output *output = context;
    output->size += size;
    if (output->pending.length + size > GATHERED_SIZE)
        flush(output);
    if (size <= GATHERED_SIZE)
        text_append(&output->pending, data, size);
    else if (!output->has_failed)
        check(output, file_write(output->file, data, size));
}

bool capture_output_open(struct capture_output *output, const char *call, const char *subject,
                         unsigned causes)
{
    SCOPED_UNINTERRUPTED;
    uint64_t number = capture_take_file();
    if (number == 0)
        return false;
    *output = (struct capture_output){
        .origin = {capture_run(), number, causes, sizeof(void *), call,
                   program_invocation_short_name, GPUSHIM_VERSION},
        .process = getpid(),
        .folder = capture_folder_open(),
        .file = -1,
    };
    capture_file_name(&output->name, output->origin.run, number, subject);
    text_printf(&output->part_name, "%s" CAPTURE_PART_SUFFIX, text_string(&output->name));
    if (output->folder >= 0 && !output->name.failed && !output->part_name.failed) {
        output->file = capture_folder_create(output->folder, output->part_name.data);
        check(output, output->file >= 0);
    }
    if (output->file < 0)
        return capture_output_close(output, false);
    put(output, &(struct capture_file_header){0}, sizeof(struct capture_file_header));
    capture_output_add(output, CAPTURE_RECORD_ORIGIN, &output->origin);
    return true;
}

static bool reserve_up_to(struct capture_output *output, uint64_t size)
{
    if (size > output->reserved && !capture_take_bytes(size - output->reserved))
        return false;
    output->reserved = MAX(output->reserved, size);
    return true;
}

bool capture_output_reserve(struct capture_output *output, uint64_t bytes)
{
    SCOPED_UNINTERRUPTED;
    return can_go_on(output) && reserve_up_to(output, output->size + bytes + ROOM_TO_END);
}

void capture_output_add(struct capture_output *output, enum capture_record record,
                        const void *model)
{
    SCOPED_UNINTERRUPTED;
    if (!can_go_on(output))
        return;
    uint64_t room = output->whole_size > 0 ? 0 : ROOM_TO_END;
    if (reserve_up_to(output, output->size + capture_record_size(record, model) + room)) {
        capture_write_record(record, model, put, output);
        return;
    }
    output->has_failed = true;
    SCOPED_TEXT(limit);
    text_add_size(&limit, settings.capture_bytes);
    if (trace_is_first("the captures are at their size"))
        log_line("the limit of %s of captures is reached, so those that do not fit are not saved. "
                 "Raise GPUSHIM_CAPTURE_BYTES for more.",
                 text_string(&limit));
}

static void add_each(struct capture_output *output, enum capture_record record, const void *items,
                     size_t count, size_t item_size)
{
    for (size_t i = 0; items && i < count; i++)
        capture_output_add(output, record, (const char *)items + i * item_size);
}

#define ADD_ONE(record, pointer) add_each(output, CAPTURE_RECORD_##record, pointer, 1, 0)
#define ADD_LIST(record, list) \
    add_each(output, CAPTURE_RECORD_##record, (list).items, (list).count, sizeof *(list).items)

void capture_output_add_all(struct capture_output *output, const struct capture *capture)
{
    ADD_ONE(DEVICE, capture->device);
    ADD_LIST(UNIT, capture->units);
    ADD_LIST(HEADER, capture->headers);
    ADD_ONE(LINK, capture->link);
    ADD_ONE(LAUNCH, capture->launch);
    ADD_LIST(MEMORY, capture->memory);
    ADD_LIST(ARGUMENT, capture->arguments);
    ADD_LIST(OBSTACLE, capture->obstacles);
    ADD_ONE(OUTCOME, capture->outcome);
}

/* Not every file system can, and that is no reason to lose the capture. */
static bool sync_if(bool is_durable, int descriptor)
{
    return !is_durable || fsync(descriptor) == 0 || errno == EINVAL || errno == EINTR;
}

/* The records reach the disk before the header that vouches for them. */
void capture_output_commit(struct capture_output *output, bool is_durable)
{
    SCOPED_UNINTERRUPTED;
    if (can_go_on(output))
        flush(output);
    if (output->has_failed)
        return;
    struct capture_file_header header = capture_file_header(output->size);
    bool has_name = output->whole_size > 0;
    check(output, sync_if(is_durable && has_name, output->file) &&
                      pwrite(output->file, &header, sizeof header, 0) == sizeof header &&
                      sync_if(is_durable, output->file) &&
                      (has_name || renameat(output->folder, output->part_name.data, output->folder,
                                            output->name.data) == 0));
    if (output->has_failed)
        return;
    output->whole_size = output->size;
    sync_if(is_durable, output->folder);
}

/* One that failed half way would read as a launch in which the process died, so it goes too. */
bool capture_output_close(struct capture_output *output, bool is_wanted)
{
    SCOPED_UNINTERRUPTED;
    bool is_own = output->process == getpid();
    bool stays = is_wanted && output->whole_size > 0 && can_go_on(output);
    if (output->file >= 0) {
        close(output->file);
        if (is_own && !stays)
            unlinkat(output->folder,
                     output->whole_size > 0 ? output->name.data : output->part_name.data, 0);
    }
    if (output->folder >= 0)
        close(output->folder);
    if (is_own)
        capture_return_bytes(output->reserved - (stays ? output->size : 0));
    if (is_own && !stays)
        capture_return_file();
    text_free(&output->name);
    text_free(&output->part_name);
    text_free(&output->pending);
    return stays;
}
