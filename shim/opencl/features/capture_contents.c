/*
 * Memory is copied on the device into a staging buffer, and is read from there. That works where
 * the host has no access, and for mapped buffers, images and SVM alike. It also means that a copy
 * which is given up has no pointer to our memory. The copies go on a queue of our own, where other
 * threads' commands cannot get in front of them.
 */
#include "opencl/features/capture_contents.h"

#include "opencl/features/capture_wait.h"

#include <stdlib.h>

#define NO_ROOM "there is no room for a copy of its memory"
#define NO_COPY "the driver refused to copy its memory"

enum {
    /* Of a buffer at a time, since the device may be nearly full. */
    STAGING_SIZE = 4 * 1024 * 1024
};

struct reader {
    struct cl_call *call;
    cl_context context;
    cl_command_queue queue;
};

static cl_context context_of(const struct launch *launch)
{
    return ASK_NUMBER(launch->call, clGetCommandQueueInfo, cl_context, launch->queue,
                      CL_QUEUE_CONTEXT);
}

static const char *await_and_release(struct cl_call *call, cl_command_queue queue, cl_event event,
                                     enum awaited awaited)
{
    const char *problem = capture_wait(call, queue, event, awaited).problem;
    DRIVER(call, clReleaseEvent)(event);
    return problem;
}

/* A marker would wait for all of an out-of-order queue. A small copy waits as the launch will. */
const char *capture_await_turn(const struct launch *launch)
{
    struct cl_call *call = launch->call;
    cl_uint words[2] = {0};
    cl_mem scratch = DRIVER(call, clCreateBuffer)(context_of(launch), CL_MEM_COPY_HOST_PTR,
                                                  sizeof words, words, NULL);
    if (!scratch)
        return NO_ROOM;
    cl_event event = NULL;
    cl_int status = DRIVER(call, clEnqueueCopyBuffer)(
        launch->queue, scratch, scratch, 0, sizeof *words, sizeof *words, launch->wait_count,
        launch->wait_list, &event);
    const char *problem = status == CL_SUCCESS
                              ? await_and_release(call, launch->queue, event, AWAIT_EARLIER_WORK)
                              : "the driver refused its queue or its wait list";
    DRIVER(call, clReleaseMemObject)(scratch);
    return problem;
}

/* The part of one piece of memory that is copied in one go. An image is copied whole. */
struct slice {
    const struct capture_memory *memory;
    cl_mem source;
    size_t offset;
    size_t size;
};

static cl_int enqueue_copy(const struct reader *reader, struct slice slice, cl_mem staging,
                           cl_event *event)
{
    if (slice.memory->kind != CAPTURE_IMAGE)
        return DRIVER(reader->call, clEnqueueCopyBuffer)(
            reader->queue, slice.source, staging, slice.offset, 0, slice.size, 0, NULL, event);
    const uint64_t *sizes = slice.memory->region;
    const size_t origin[3] = {0};
    const size_t region[3] = {(size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]};
    return DRIVER(reader->call, clEnqueueCopyImageToBuffer)(reader->queue, slice.source, staging,
                                                            origin, region, 0, 0, NULL, event);
}

/* `*may_be_written` is set if the driver could still write to `data` afterwards. */
static const char *read_slice(const struct reader *reader, struct slice slice, void *data,
                              bool *may_be_written)
{
    struct cl_call *call = reader->call;
    cl_mem staging =
        DRIVER(call, clCreateBuffer)(reader->context, CL_MEM_READ_WRITE, slice.size, NULL, NULL);
    if (!staging)
        return NO_ROOM;
    cl_event event = NULL;
    const char *problem = enqueue_copy(reader, slice, staging, &event) == CL_SUCCESS
                              ? await_and_release(call, reader->queue, event, AWAIT_READY_WORK)
                              : NO_COPY;
    if (!problem &&
        DRIVER(call, clEnqueueReadBuffer)(reader->queue, staging, CL_FALSE, 0, slice.size, data, 0,
                                          NULL, &event) != CL_SUCCESS)
        problem = NO_COPY;
    if (!problem) {
        problem = await_and_release(call, reader->queue, event, AWAIT_READY_WORK);
        *may_be_written = problem != NULL;
    }
    DRIVER(call, clReleaseMemObject)(staging);
    return problem;
}

static const char *save_one(const struct reader *reader, const struct capture_memory *memory,
                            struct memory_source source, struct capture_contents contents,
                            struct capture_output *output)
{
    size_t size = (size_t)memory->size;
    unsigned char *data = calloc(1, size);
    const char *problem = data && source.handle ? NULL : NO_ROOM;
    size_t step = memory->kind == CAPTURE_IMAGE ? size : STAGING_SIZE;
    bool may_be_written = false;
    for (size_t done = 0; done < size && !problem; done += step) {
        struct slice slice = {memory, source.handle, (size_t)source.start + done,
                              MIN(step, size - done)};
        problem = read_slice(reader, slice, data + done, &may_be_written);
    }
    contents.data = (struct capture_bytes){data, size};
    if (!problem)
        capture_output_add(output, CAPTURE_RECORD_CONTENTS, &contents);
    if (!may_be_written)
        free(data);
    return problem; /* NOLINT(clang-analyzer-unix.Malloc): better lost than written after free */
}

uint64_t capture_contents_size(const struct capture_draft *draft)
{
    uint64_t size = 0;
    for (size_t i = 0; i < draft->model.memory.count; i++) {
        const struct capture_memory *memory = &draft->model.memory.items[i];
        struct capture_contents contents = {i, true, {(const unsigned char *)"", memory->size}};
        if (!memory->has_parent)
            size += capture_record_size(CAPTURE_RECORD_CONTENTS, &contents);
    }
    return size;
}

const char *capture_save_contents(const struct capture_draft *draft, const struct launch *launch,
                                  struct capture_output *output, bool is_after)
{
    struct cl_call *call = launch->call;
    struct reader reader = {call, .context = context_of(launch)};
    reader.queue = DRIVER(call, clCreateCommandQueue)(reader.context, draft->device, 0, NULL);
    if (!reader.queue)
        return "the driver gave no queue to read its memory with";
    const char *problem = NULL;
    for (size_t i = 0; i < draft->model.memory.count && !problem && !output->has_failed; i++) {
        const struct capture_memory *memory = &draft->model.memory.items[i];
        struct memory_source source = draft->sources.items[i];
        bool is_svm = memory->kind == CAPTURE_SVM_ALLOCATION;
        if (memory->has_parent)
            continue;
        /* A buffer that is made over an SVM allocation shares its storage. */
        if (is_svm)
            source.handle = DRIVER(call, clCreateBuffer)(
                reader.context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, (size_t)memory->size,
                (void *)(uintptr_t)memory->address, NULL);
        problem = save_one(&reader, memory, source,
                           (struct capture_contents){i, .is_after = is_after}, output);
        if (is_svm && source.handle)
            DRIVER(call, clReleaseMemObject)(source.handle);
    }
    DRIVER(call, clReleaseCommandQueue)(reader.queue);
    return problem;
}
