/*
 * late_uses SEED STEPS [exact]: threads leak events and buffers, and use old ones at random in
 * every way. Each answer and each buffer is checked against a model, and also goes into a digest,
 * which must not depend on containment. With "exact", so do the counts of references.
 */
#include "apps/support.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    THREADS = 4,
    WORDS = 256,
    BYTES = WORDS * sizeof(cl_uint),
    MOST = 1 << 16,
};

struct old_event {
    cl_event handle;
    cl_command_queue queue;
    cl_command_type type;
    cl_uint references;
};

struct old_buffer {
    cl_mem handle;
    cl_mem_flags flags;
    cl_uint first; /* word i is first + i */
    cl_uint references;
    cl_uint *mapped;
    cl_mem view;
    bool is_argument;
    bool is_watched;
};

struct worker {
    pthread_t thread;
    uint64_t random;
    uint64_t digest;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem scratch;
    struct old_buffer *argument;
    struct old_event events[MOST];
    struct old_buffer buffers[MOST];
    size_t event_count;
    size_t buffer_count;
};

static struct gpu gpu;
static cl_program program;
static long steps;
static bool is_exact;
static _Atomic int callbacks_to_come;
/* Every thread uses these, and none changes or releases them. */
static struct old_event common_events[MOST];
static struct old_buffer common_buffers[MOST];
static size_t common_count;
static pthread_mutex_t common_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t below(struct worker *worker, size_t limit)
{
    worker->random = hash_mix(worker->random, 1);
    return (size_t)(worker->random >> 16) % limit;
}

static void expect(struct worker *worker, uint64_t answer, uint64_t wanted)
{
    REQUIRE(answer == wanted);
    worker->digest = hash_mix(worker->digest, answer);
}

static void fill(cl_uint *words, cl_uint first)
{
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = first + i;
}

static bool is_filled(const cl_uint *words, cl_uint first)
{
    cl_uint wanted[WORDS];
    fill(wanted, first);
    return memcmp(words, wanted, BYTES) == 0;
}

NOT_INLINED static struct old_event new_event(struct worker *worker, bool is_marker)
{
    static const cl_uint word;
    struct old_event event = {.type = is_marker ? CL_COMMAND_MARKER : CL_COMMAND_WRITE_BUFFER,
                              .queue = worker->queue,
                              .references = 1};
    CHECK(is_marker ? clEnqueueMarkerWithWaitList(worker->queue, 0, NULL, &event.handle)
                    : clEnqueueWriteBuffer(worker->queue, worker->scratch, CL_FALSE, 0, sizeof word,
                                           &word, 0, NULL, &event.handle));
    return event;
}

NOT_INLINED static struct old_buffer new_buffer(struct worker *worker, cl_uint first, size_t sort)
{
    static const cl_mem_flags flags[] = {
        CL_MEM_READ_WRITE, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
        CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS};
    cl_uint words[WORDS];
    fill(words, first);
    struct old_buffer buffer = {.flags = flags[sort], .first = first, .references = 1};
    buffer.handle = clCreateBuffer(gpu.context, buffer.flags, BYTES, sort ? words : NULL, NULL);
    REQUIRE(buffer.handle);
    if (sort == 0)
        CHECK(clEnqueueWriteBuffer(worker->queue, buffer.handle, CL_TRUE, 0, BYTES, words, 0, NULL,
                                   NULL));
    return buffer;
}

#define ASK(function, handle, name, type)                           \
    ({                                                              \
        type answer;                                                \
        CHECK(function(handle, name, sizeof(type), &answer, NULL)); \
        answer;                                                     \
    })

/* The shim has a reference of its own for the moment that it takes to contain an object. */
#define SETTLED_COUNT(function, handle, name, wanted)                          \
    ({                                                                         \
        cl_uint count = ASK(function, handle, name, cl_uint);                  \
        for (int patience = 20000; count == (wanted) + 1 && patience-- > 0;) { \
            usleep(1000);                                                      \
            count = ASK(function, handle, name, cl_uint);                      \
        }                                                                      \
        count;                                                                 \
    })

static void check_event(const struct old_event *event)
{
    CHECK(clWaitForEvents(1, &event->handle));
    REQUIRE(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int) ==
            CL_COMPLETE);
    REQUIRE(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_TYPE, cl_uint) == event->type);
    REQUIRE(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_QUEUE, void *) == event->queue);
    REQUIRE(ASK(clGetEventInfo, event->handle, CL_EVENT_CONTEXT, void *) == gpu.context);
}

static void check_contents(struct worker *worker, cl_mem buffer, cl_uint first)
{
    cl_uint words[WORDS];
    CHECK(clEnqueueCopyBuffer(worker->queue, buffer, worker->scratch, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(worker->queue, worker->scratch, CL_TRUE, 0, BYTES, words, 0, NULL,
                              NULL));
    REQUIRE(is_filled(words, first));
}

static void on_event(cl_event event, cl_int status, void *expected)
{
    REQUIRE(event == expected && status == CL_COMPLETE);
    REQUIRE(ASK(clGetEventInfo, event, CL_EVENT_CONTEXT, void *) == gpu.context);
    callbacks_to_come--;
}

static void on_destruction(cl_mem buffer, void *expected)
{
    REQUIRE(buffer == expected);
    callbacks_to_come--;
}

static void wait_in_a_list(struct worker *worker, const struct old_event *event)
{
    cl_event list[] = {event->handle, worker->events[below(worker, worker->event_count)].handle};
    cl_uint count = list[1] ? 1 + (cl_uint)below(worker, 2) : 1;
    cl_uint word;
    if (below(worker, 2))
        CHECK(clEnqueueMarkerWithWaitList(worker->queue, count, list, NULL));
    else
        CHECK(clEnqueueReadBuffer(worker->queue, worker->scratch, CL_TRUE, 0, sizeof word, &word,
                                  count, list, NULL));
}

static void use_event(struct worker *worker, struct old_event *event)
{
    cl_ulong room;
    switch (below(worker, 7)) {
    case 0:
        check_event(event);
        break;
    case 1:
        wait_in_a_list(worker, event);
        break;
    case 2:
        CHECK(clRetainEvent(event->handle));
        event->references++;
        break;
    case 3:
        CHECK(clReleaseEvent(event->handle));
        event->handle = --event->references ? event->handle : NULL;
        break;
    case 4:
        callbacks_to_come++;
        CHECK(clSetEventCallback(event->handle, CL_COMPLETE, on_event, event->handle));
        break;
    case 5:
        expect(worker,
               (cl_uint)clGetEventInfo(event->handle, CL_EVENT_COMMAND_TYPE, 1, &room, NULL),
               (cl_uint)CL_INVALID_VALUE);
        break;
    default:
        if (is_exact)
            expect(worker,
                   SETTLED_COUNT(clGetEventInfo, event->handle, CL_EVENT_REFERENCE_COUNT,
                                 event->references),
                   event->references);
    }
}

static void toggle_mapping(struct worker *worker, struct old_buffer *buffer)
{
    cl_int status;
    if (buffer->mapped) {
        REQUIRE(is_filled(buffer->mapped, buffer->first));
        fill(buffer->mapped, ++buffer->first);
        CHECK(
            clEnqueueUnmapMemObject(worker->queue, buffer->handle, buffer->mapped, 0, NULL, NULL));
        buffer->mapped = NULL;
    } else if (!(buffer->flags & CL_MEM_HOST_NO_ACCESS) && !buffer->is_argument) {
        buffer->mapped =
            clEnqueueMapBuffer(worker->queue, buffer->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                               0, BYTES, 0, NULL, NULL, &status);
        CHECK(status);
    }
}

static void use_view(struct worker *worker, struct old_buffer *buffer)
{
    if (!buffer->view)
        buffer->view = clCreateSubBuffer(buffer->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){0, BYTES}, NULL);
    REQUIRE(ASK(clGetMemObjectInfo, buffer->view, CL_MEM_ASSOCIATED_MEMOBJECT, void *) ==
            buffer->handle);
    expect(worker, ASK(clGetMemObjectInfo, buffer->view, CL_MEM_FLAGS, cl_mem_flags),
           buffer->flags);
    check_contents(worker, buffer->view, buffer->first);
}

static void release_buffer(struct old_buffer *buffer)
{
    if (buffer->references == 1 && buffer->view)
        CHECK(clReleaseMemObject(buffer->view));
    callbacks_to_come += buffer->references == 1 && buffer->is_watched;
    CHECK(clReleaseMemObject(buffer->handle));
    buffer->handle = --buffer->references ? buffer->handle : NULL;
}

/* The argument is launched much later, and by then only a clone of the kernel has it. */
static void set_argument(struct worker *worker, struct old_buffer *buffer)
{
    if (worker->argument)
        worker->argument->is_argument = false;
    worker->argument = buffer;
    buffer->is_argument = true;
    CHECK(clSetKernelArg(worker->kernel, 0, sizeof(cl_mem), &buffer->handle));
    cl_kernel clone = is_exact ? clCloneKernel(worker->kernel, NULL) : NULL;
    if (clone) {
        CHECK(clReleaseKernel(worker->kernel));
        worker->kernel = clone;
    }
}

/* The amount is a number that happens to equal a handle, and is taken off again. */
static void launch(struct worker *worker)
{
    cl_ulong amounts[] = {(uintptr_t)worker->argument->handle,
                          1 - (uintptr_t)worker->argument->handle};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        CHECK(clSetKernelArg(worker->kernel, 1, sizeof *amounts, &amounts[i]));
        CHECK(clEnqueueNDRangeKernel(worker->queue, worker->kernel, 1, NULL, &(size_t){WORDS}, NULL,
                                     0, NULL, NULL));
    }
    worker->argument->first++;
}

static void use_buffer(struct worker *worker, struct old_buffer *buffer)
{
    size_t choice = buffer->mapped ? 0 : below(worker, 100);
    if (choice < 10) {
        toggle_mapping(worker, buffer);
    } else if (choice < 12) {
        use_view(worker, buffer);
    } else if (choice < 14) {
        set_argument(worker, buffer);
    } else if (choice < 16 && !buffer->is_watched) {
        CHECK(clSetMemObjectDestructorCallback(buffer->handle, on_destruction, buffer->handle));
        buffer->is_watched = true;
    } else if (choice < 30) {
        CHECK(clRetainMemObject(buffer->handle));
        buffer->references++;
    } else if (choice < 50 && !buffer->is_argument) {
        release_buffer(buffer);
    } else if (choice < 60) {
        CHECK(clEnqueueMigrateMemObjects(worker->queue, 1, &buffer->handle, 0, 0, NULL, NULL));
    } else if (choice < 70) {
        expect(worker, ASK(clGetMemObjectInfo, buffer->handle, CL_MEM_FLAGS, cl_mem_flags),
               buffer->flags);
        cl_uint wanted = buffer->references + (buffer->view != NULL);
        if (is_exact)
            expect(
                worker,
                SETTLED_COUNT(clGetMemObjectInfo, buffer->handle, CL_MEM_REFERENCE_COUNT, wanted),
                wanted);
    } else {
        check_contents(worker, buffer->handle, buffer->first);
        expect(worker, buffer->first, buffer->first);
    }
}

/* The oldest that are still on the device are those that another thread is about to contain. */
static void use_common(struct worker *worker)
{
    bool adds = below(worker, 2);
    size_t age = below(worker, 2) ? 14 + below(worker, 6) : below(worker, 100);
    struct old_event event = {0};
    struct old_buffer buffer = {0};
    if (adds) {
        event = new_event(worker, true);
        buffer = new_buffer(worker, (cl_uint)age, 1);
    }
    pthread_mutex_lock(&common_lock);
    if (adds) {
        common_events[common_count] = event;
        common_buffers[common_count++] = buffer;
    } else if (age < common_count) {
        event = common_events[common_count - 1 - age];
        buffer = common_buffers[common_count - 1 - age];
    }
    pthread_mutex_unlock(&common_lock);
    if (!event.handle)
        return;
    CHECK(clRetainEvent(event.handle));
    check_event(&event);
    CHECK(clReleaseEvent(event.handle));
    check_contents(worker, buffer.handle, buffer.first);
}

static void step(struct worker *worker)
{
    size_t choice = worker->event_count && worker->buffer_count ? below(worker, 16)
                    : worker->event_count                       ? 4
                                                                : 0;
    if (choice < 4) {
        worker->events[worker->event_count++] = new_event(worker, below(worker, 2));
    } else if (choice < 6) {
        cl_uint first = (cl_uint)below(worker, 1 << 30);
        worker->buffers[worker->buffer_count++] = new_buffer(worker, first, below(worker, 3));
    } else if (choice < 10) {
        struct old_event *event = &worker->events[below(worker, worker->event_count)];
        if (event->handle)
            use_event(worker, event);
    } else if (choice < 13) {
        struct old_buffer *buffer = &worker->buffers[below(worker, worker->buffer_count)];
        if (buffer->handle)
            use_buffer(worker, buffer);
    } else if (choice < 15) {
        use_common(worker);
    } else if (worker->argument) {
        launch(worker);
    }
}

static void release_everything(struct worker *worker)
{
    CHECK(clFinish(worker->queue));
    CHECK(clReleaseKernel(worker->kernel));
    for (struct old_event *event = worker->events; event < worker->events + worker->event_count;
         event++) {
        while (event->references-- > 0)
            CHECK(clReleaseEvent(event->handle));
    }
    for (struct old_buffer *buffer = worker->buffers;
         buffer < worker->buffers + worker->buffer_count; buffer++) {
        if (buffer->mapped)
            toggle_mapping(worker, buffer);
        if (buffer->handle && below(worker, 2))
            check_contents(worker, buffer->handle, buffer->first);
        while (buffer->handle)
            release_buffer(buffer);
    }
    CHECK(clReleaseMemObject(worker->scratch));
}

static void *work(void *context)
{
    struct worker *worker = context;
    worker->queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    worker->kernel = clCreateKernel(program, "add", NULL);
    worker->scratch = NEW_BUFFER(gpu, BYTES);
    for (long i = 0; i < steps; i++)
        step(worker);
    release_everything(worker);
    return NULL;
}

int main(int count, char **arguments)
{
    static struct worker workers[THREADS];
    REQUIRE(count >= 3);
    steps = strtol(arguments[2], NULL, 10);
    REQUIRE(steps < MOST);
    is_exact = count > 3;
    gpu = gpu_open();
    program = gpu_build(gpu, "kernel void add(global uint *data, ulong amount)"
                             "{ data[get_global_id(0)] += (uint)amount; }");
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].random = hash_mix(strtoul(arguments[1], NULL, 10), i << 32);
        REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        printf("%016llx\n", (unsigned long long)workers[i].digest);
    }
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(clFinish(workers[i].queue));
        CHECK(clReleaseCommandQueue(workers[i].queue));
    }
    for (size_t i = 0; i < common_count; i++) {
        CHECK(clReleaseEvent(common_events[i].handle));
        CHECK(clReleaseMemObject(common_buffers[i].handle));
    }
    for (int patience = 20000; callbacks_to_come > 0 && patience > 0; patience--)
        usleep(1000);
    REQUIRE(callbacks_to_come == 0);
    CHECK(clReleaseProgram(program));
    gpu_close(gpu);
    return 0;
}
