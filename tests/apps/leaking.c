/* Programs that leak, for containment to keep alive. */
#include "apps/support.h"
#include "base/hash.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MANY = 400,
    SMALL = 4096,
};

static const char adding[] = "kernel void add(global uint *data, ulong amount)"
                             "{ data[get_global_id(0)] += (uint)amount; }";

static size_t frame_size(void)
{
    const char *size = getenv("FRAME");
    return size ? strtoul(size, NULL, 10) : SMALL;
}

/* NULL if the device is full. */
NOT_INLINED static cl_mem new_frame(struct gpu gpu, long number, cl_event *event)
{
    static cl_uint *words;
    size_t size = frame_size();
    words = words ? words : malloc(size);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = (cl_uint)number + (cl_uint)i;
    cl_mem frame = NEW_BUFFER(gpu, size); /* at: frame */
    bool has_room = frame && clEnqueueWriteBuffer(gpu.queue, frame, CL_TRUE, 0, size, words, 0,
                                                  NULL, event) == CL_SUCCESS;
    return has_room ? frame : NULL;
}

static uint64_t digest_of(struct gpu gpu, cl_mem frame)
{
    void *bytes = malloc(frame_size());
    CHECK(clEnqueueReadBuffer(gpu.queue, frame, CL_TRUE, 0, frame_size(), bytes, 0, NULL, NULL));
    uint64_t digest = hash_bytes(0, bytes, frame_size());
    free(bytes);
    return digest;
}

static cl_uint first_word(struct gpu gpu, cl_mem buffer)
{
    cl_uint word;
    CHECK(clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
    return word;
}

static void add(struct gpu gpu, cl_kernel kernel, cl_mem frame, cl_uint waits, const cl_event *list)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &frame));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_ulong), &(cl_ulong){1000}));
    CHECK(
        clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){64}, NULL, waits, list, NULL));
}

static void give_up(long frames)
{
    printf("out of memory after %ld frames\n", frames);
    exit(1);
}

static void print_and_stay(uint64_t digest)
{
    printf("%016llx\n", (unsigned long long)digest);
    if (getenv("STAY") && fflush(stdout) == 0)
        getchar();
}

/* It leaks a buffer a frame, and now and then reads an old one. With FIXED it makes that again. */
DEFINE(service)
{
    if (getenv("LOOK_UP"))
        REQUIRE(clGetExtensionFunctionAddressForPlatform(gpu.platform, getenv("LOOK_UP")));
    cl_kernel kernel = clCreateKernel(gpu_build(gpu, adding), "add", NULL);
    cl_mem *frames = calloc((size_t)number, sizeof(cl_mem));
    uint64_t digest = 0;
    for (long i = 0; i < number; i++) {
        if (!(frames[i] = new_frame(gpu, i, NULL)))
            give_up(i);
        add(gpu, kernel, frames[i], 0, NULL);
        long old = i % 10 == 9 ? i / 3 : i;
        if (getenv("FIXED") && old != i) {
            CHECK(clReleaseMemObject(frames[i]));
            add(gpu, kernel, frames[old] = new_frame(gpu, old, NULL), 0, NULL);
        }
        digest = hash_mix(digest, digest_of(gpu, frames[old]));
        if (getenv("FIXED"))
            CHECK(clReleaseMemObject(frames[old]));
    }
    free(frames);
    print_and_stay(digest);
}

static cl_command_queue new_profiling_queue(struct gpu gpu)
{
    return clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_PROFILING_ENABLE, NULL);
}

/* It leaks the event that may keep each buffer alive, and with KEEP the buffer too. */
DEFINE(forgets_events)
{
    if (getenv("PROFILE"))
        gpu.queue = new_profiling_queue(gpu);
    uint64_t digest = 0;
    for (long i = 0; i < number; i++) {
        cl_event event;
        cl_mem frame = new_frame(gpu, i, &event);
        if (!frame)
            give_up(i);
        digest = hash_mix(digest, digest_of(gpu, frame));
        if (!getenv("KEEP"))
            CHECK(clReleaseMemObject(frame));
    }
    print_and_stay(digest);
}

DEFINE(hides_its_frames)
{
    cl_mem window = NEW_BUFFER(gpu, sizeof(cl_uint));
    cl_mem frames[MANY];
    for (cl_uint i = 0; i < MANY; i++) {
        cl_uint words[SMALL / sizeof i] = {[SMALL / sizeof i - 1] = i};
        REQUIRE(frames[i] = clCreateBuffer(
                    gpu.context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, SMALL, words, NULL));
    }
    for (cl_uint i = 0; i < MANY; i++) {
        CHECK(clEnqueueCopyBuffer(gpu.queue, frames[i], window, SMALL - sizeof i, 0, sizeof i, 0,
                                  NULL, NULL));
        REQUIRE(first_word(gpu, window) == i);
    }
}

NOT_INLINED static cl_event new_marker(cl_command_queue queue, cl_uint waits, const cl_event *list)
{
    cl_event event;
    CHECK(clEnqueueMarkerWithWaitList(queue, waits, list, &event));
    return event;
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static size_t heap_size(void)
{
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

/* Prints what each leaked event adds to the heap, as it is leaked in several ways. */
DEFINE(cost_of_events)
{
    static const char *const ways[] = {"plain", "retained", "one-in-five", "queue-each"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        size_t before = 0;
        for (long i = -2000; i < number; i++) {
            before = i == 0 ? heap_size() : before;
            cl_command_queue queue =
                way == 3 ? clCreateCommandQueue(gpu.context, gpu.device, 0, NULL) : gpu.queue;
            cl_event event = NULL;
            for (int left = way == 2 ? 5 : 1; left > 0; left--) {
                if (event)
                    CHECK(clReleaseEvent(event));
                event = new_marker(queue, 0, NULL);
            }
            if (way == 1)
                CHECK(clRetainEvent(event));
            if (way == 3)
                CHECK(clReleaseCommandQueue(queue));
        }
        printf("%s %.2f\n", ways[way], ((double)heap_size() - (double)before) / (double)number);
    }
}

/* Every release answers the creation, so the retain is the line that leaks. */
NOT_INLINED static void keep(cl_event event)
{
    CHECK(clRetainEvent(event)); /* at: keep */
}

NOT_INLINED static void make_and_release(struct gpu gpu, void (*between)(cl_event event))
{
    cl_event event;
    CHECK(clEnqueueMarkerWithWaitList(gpu.queue, 0, NULL, &event));
    between(event);
    CHECK(clReleaseEvent(event));
}

DEFINE(leaks_by_retaining)
{
    for (int i = 0; i < MANY; i++)
        make_and_release(gpu, keep);
}

/* It leaks a buffer each millisecond, which is slow enough to give a rate. */
DEFINE(drips)
{
    for (long i = 0; i < number; i++) {
        cl_mem_flags flags = getenv("HOST") ? CL_MEM_ALLOC_HOST_PTR : CL_MEM_READ_WRITE;
        cl_mem frame = clCreateBuffer(gpu.context, flags, SMALL, NULL, NULL);
        REQUIRE(frame);
        if (getenv("RETAIN")) {
            CHECK(clRetainMemObject(frame));
            CHECK(clReleaseMemObject(frame));
        }
        if (getenv("VIEW"))
            CHECK(clReleaseMemObject(clCreateSubBuffer(frame, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                       &(cl_buffer_region){0, 64}, NULL)));
        usleep(1000);
    }
    print_and_stay(0);
}

/* Prints how many of the events in a ring had lost their times when their turn came. */
DEFINE(profiled_ring)
{
    cl_command_queue queue = new_profiling_queue(gpu);
    cl_event *ring = calloc((size_t)number, sizeof(cl_event));
    int lost = 0;
    for (long i = 0; i < 4 * number; i++) {
        cl_event *place = &ring[i % number];
        cl_ulong time;
        cl_int status = *place ? clGetEventProfilingInfo(*place, CL_PROFILING_COMMAND_END,
                                                         sizeof time, &time, NULL)
                               : CL_SUCCESS;
        REQUIRE(status == CL_SUCCESS || status == CL_PROFILING_INFO_NOT_AVAILABLE);
        lost += status != CL_SUCCESS;
        if (*place)
            CHECK(clReleaseEvent(*place));
        *place = new_marker(queue, 0, NULL);
        CHECK(clFinish(queue));
    }
    free(ring);
    printf("%d\n", lost);
}

/* It has no leak, and expects the refusal. */
DEFINE(profiles_and_asks_too_much)
{
    cl_command_queue queue = new_profiling_queue(gpu);
    cl_event events[20];
    for (volatile size_t i = 0; i < COUNT_OF(events); i++)
        events[i] = new_marker(queue, 0, NULL);
    REQUIRE(!NEW_BUFFER(gpu, 2 * SMALL));
    for (size_t i = 0; i < COUNT_OF(events); i++)
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 0, NULL, NULL));
}

/*
 * Events that have failed or not finished keep their status, and a marker waits for no others. What
 * is volatile here and below keeps the compiler from making several sites of one.
 */
DEFINE(unfinished_events)
{
    cl_command_queue held =
        clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_command_queue doomed = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    cl_event gates[] = {clCreateUserEvent(gpu.context, NULL), clCreateUserEvent(gpu.context, NULL)};
    const cl_command_queue queues[] = {held, doomed, gpu.queue};
    const cl_event *const lists[] = {&gates[0], &gates[1], NULL};
    cl_event events[MANY];
    for (volatile int i = 0; i < MANY; i++) {
        volatile int which = i == 50 ? 0 : i == 51 ? 1 : 2;
        events[i] = new_marker(queues[which], lists[which] != NULL, lists[which]);
        if (i == 51)
            CHECK(clSetUserEventStatus(gates[1], -100));
        CHECK(clFinish(gpu.queue));
    }
    REQUIRE(status_of(events[50]) > CL_COMPLETE && status_of(events[51]) < CL_COMPLETE);
    cl_event marker = new_marker(held, 1, &events[60]);
    CHECK(clFlush(held));
    usleep(100 * 1000);
    printf("%d\n", status_of(marker) == CL_COMPLETE);
    CHECK(clSetUserEventStatus(gates[0], CL_COMPLETE));
    CHECK(clWaitForEvents(1, &events[50]));
}

static void ignore(cl_mem buffer, void *data)
{
    (void)buffer, (void)data;
}

static void increment(void *block)
{
    ++**(cl_uint **)block;
}

/* One buffer for each reason to leave it alone, among many that can go. `number` 1 is out of order.
 */
DEFINE(unmovable)
{
    static _Alignas(SMALL) cl_uint own[SMALL];
    struct gpu held = gpu;
    held.queue = clCreateCommandQueue(gpu.context, gpu.device,
                                      number ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0, NULL);
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    cl_program program = gpu_build(gpu, adding);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    cl_kernel other = clCreateKernel(program, "add", NULL);
    cl_mem buffers[MANY], image = NULL, parent;
    cl_uint *mapped = NULL;
    for (volatile cl_uint i = 0; i < MANY; i++) {
        own[0] = i <= 10 ? i : 10;
        cl_uint words[SMALL / sizeof(cl_uint)] = {i};
        volatile cl_mem_flags flags = i == 10 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
        void *volatile host = i == 10 ? own : words;
        cl_mem buffer = buffers[i] = clCreateBuffer(gpu.context, flags, SMALL, host, NULL);
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 16, .buffer = buffer};
        if (i == 11)
            mapped = clEnqueueMapBuffer(gpu.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, SMALL, 0, NULL,
                                        NULL, NULL);
        if (i == 12)
            image = clCreateImage(gpu.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                  &shape, NULL, NULL);
        if (i == 13)
            add(held, other, buffer, 1, &gate);
        if (i == 14)
            add(gpu, other, buffer, 0, NULL);
        if (i == 15)
            CHECK(clSetMemObjectDestructorCallback(buffer, ignore, NULL));
    }
    *mapped = 111;
    CHECK(clEnqueueUnmapMemObject(gpu.queue, buffers[11], mapped, 0, NULL, NULL));
    CHECK(clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof(cl_mem), &parent, NULL));
    REQUIRE(parent == buffers[12]);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(held.queue));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, other, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL));
    add(gpu, kernel, buffers[16], 0, NULL);
    cl_mem block = buffers[17];
    CHECK(clEnqueueNativeKernel(gpu.queue, increment, &block, sizeof(cl_mem), 1, &buffers[17],
                                &(const void *){&block}, 0, NULL, NULL));
    for (int i = 10; i < 20; i++)
        printf("%u ", first_word(gpu, buffers[i]));
}

/* After `number` frames it looks up a function that the shim does not know. */
DEFINE(unknown_function)
{
    cl_int (*peek)(cl_command_queue, cl_mem, cl_event, cl_uint, const cl_event *, cl_uint *) = NULL;
    cl_mem frames[MANY];
    cl_event events[MANY];
    for (long i = 0; i < MANY; i++) {
        if (i == number)
            peek = clGetExtensionFunctionAddressForPlatform(gpu.platform, "clEnqueuePeekACME");
        frames[i] = new_frame(gpu, i, &events[i]);
    }
    for (cl_uint i = 0, word; i < MANY; i++) {
        CHECK(peek(gpu.queue, frames[i], events[i], MANY - i, events + i, &word));
        REQUIRE(word == i);
    }
}

/* What a daemon does to its descriptors, and what a child does to its buffers, changes nothing. */
DEFINE(closes_and_forks)
{
    cl_mem frames[MANY];
    for (long i = 0; i < MANY; i++)
        frames[i] = new_frame(gpu, i, NULL);
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        REQUIRE(close(descriptor) != 0);
    if (fork() == 0) {
        for (long i = 0; i < MANY; i++) {
            CHECK(clReleaseMemObject(frames[i]));
            frames[i] = NULL;
        }
        for (long i = 0; i < MANY; i++)
            frames[i] = new_frame(gpu, -i, NULL);
        _exit(first_word(gpu, frames[100]) != (cl_uint)-100);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
    for (cl_uint i = 0; i < MANY; i++)
        REQUIRE(first_word(gpu, frames[i]) == i);
}

/* Changes a byte of the first contained buffer, as a failing disk might. */
static void damage_the_file(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    while (fgets(line, sizeof line, maps) && !strstr(line, "gpushim-contained"))
        continue;
    REQUIRE(!feof(maps));
    ((char *)(uintptr_t)strtoull(line, NULL, 16))[100] ^= 1;
    fclose(maps);
}

DEFINE(bad_disk)
{
    cl_mem frames[MANY];
    for (long i = 0; i < MANY; i++)
        frames[i] = new_frame(gpu, i, NULL);
    damage_the_file();
    for (cl_uint i = 0, word; i < MANY; i++) {
        cl_int status = clEnqueueReadBuffer(gpu.queue, frames[i], CL_TRUE, 0, sizeof word, &word, 0,
                                            NULL, NULL);
        if (status != CL_SUCCESS || word != i)
            printf("%u: %d\n", i, status);
        CHECK(clReleaseMemObject(frames[i]));
    }
}

static void write_word(struct gpu gpu, cl_mem buffer, cl_uint word)
{
    CHECK(clEnqueueWriteBuffer(gpu.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
}

/* What another thread does while the shim is in the driver, about to contain that very object. */
static struct {
    struct gpu gpu;
    cl_mem to_write, to_release;
    cl_event event;
} meanwhile;

static void *interfere(void *unused)
{
    if (meanwhile.to_write)
        write_word(meanwhile.gpu, meanwhile.to_write, MANY);
    if (meanwhile.to_release)
        CHECK(clReleaseMemObject(meanwhile.to_release));
    if (meanwhile.event)
        CHECK(clReleaseEvent(meanwhile.event));
    printf("in ");
    return unused;
}

static void interfere_on_a_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, interfere, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

DEFINE(used_while_leaving)
{
    void (*_Atomic *hook)(void) = dlsym(RTLD_DEFAULT, "reuser_meanwhile");
    cl_mem frames[MANY];
    cl_event events[MANY];
    for (volatile int i = 0; i < MANY; i++) {
        meanwhile.gpu = gpu;
        meanwhile.to_write = i == 50 ? frames[i - 16] : NULL;
        meanwhile.to_release = i == 100 ? frames[i - 16] : NULL;
        *hook = i == 50 || i == 100 ? interfere_on_a_thread : NULL;
        frames[i] = new_frame(gpu, i, NULL);
    }
    for (volatile int i = 0; i < MANY; i++) {
        meanwhile.event = i == 100 ? events[i - 64] : NULL;
        *hook = i == 100 ? interfere_on_a_thread : NULL;
        events[i] = new_marker(gpu.queue, 0, NULL);
    }
    printf("%u %u\n", first_word(gpu, frames[50 - 16]), first_word(gpu, frames[50 - 15]));
}

static void *leak_and_look_back(void *shared)
{
    struct gpu gpu = *(struct gpu *)shared;
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    cl_mem frames[MANY / 2];
    for (cl_uint i = 0; i < COUNT_OF(frames); i++) {
        REQUIRE(frames[i] = NEW_BUFFER(gpu, SMALL));
        write_word(gpu, frames[i], i);
        REQUIRE(first_word(gpu, frames[i / 2]) == i / 2);
    }
    return NULL;
}

DEFINE(threads)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, leak_and_look_back, &gpu) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_in_callback;

static void wait_for_the_lock(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    is_in_callback = true;
    pthread_mutex_lock(&programs_lock);
    pthread_mutex_unlock(&programs_lock);
    is_in_callback = false;
}

/* It makes a buffer under a lock that the driver's thread is waiting for. */
DEFINE(holds_up_the_driver)
{
    static const cl_uint zero;
    cl_mem buffers[MANY / 10];
    for (volatile cl_uint i = 0; i < COUNT_OF(buffers); i++) {
        cl_event gate = i == 30 ? clCreateUserEvent(gpu.context, NULL) : NULL, event;
        pthread_mutex_lock(&programs_lock);
        if (gate) {
            CHECK(clEnqueueWriteBuffer(gpu.queue, buffers[0], CL_FALSE, 0, sizeof(cl_uint), &zero,
                                       1, &gate, &event));
            CHECK(clSetEventCallback(event, CL_COMPLETE, wait_for_the_lock, NULL));
            CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
            while (!is_in_callback)
                usleep(1000);
        }
        cl_uint word = i;
        buffers[i] = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof word, &word, NULL);
        pthread_mutex_unlock(&programs_lock);
        while (is_in_callback) /* or the next round might take the lock first */
            usleep(1000);
    }
    for (cl_uint i = 0; i < COUNT_OF(buffers); i++)
        REQUIRE(first_word(gpu, buffers[i]) == i);
}

static void make_a_frame(cl_event event, cl_int status, void *gpu)
{
    (void)event, (void)status;
    CHECK(clReleaseMemObject(NEW_BUFFER(*(struct gpu *)gpu, SMALL)));
    REQUIRE(NEW_BUFFER(*(struct gpu *)gpu, SMALL));
}

DEFINE(leaks_in_callbacks)
{
    cl_event event = new_marker(gpu.queue, 0, NULL);
    for (volatile int i = 0; i < MANY; i++)
        CHECK(clSetEventCallback(event, CL_COMPLETE, make_a_frame, &gpu));
}

/* `number` is the mode for dlopen(). */
DEFINE(has_a_plugin)
{
    cl_int (*wait_for)(cl_event) = dlsym(dlopen(getenv("PLUGIN"), (int)number), "wait_for");
    cl_event events[MANY];
    for (int i = 0; i < MANY; i++)
        events[i] = new_marker(gpu.queue, 0, NULL);
    CHECK(wait_for(events[100]));
}

DEFINE(releases_twice)
{
    cl_event events[MANY];
    for (int i = 0; i < MANY; i++)
        events[i] = new_marker(gpu.queue, 0, NULL);
    CHECK(clReleaseEvent(events[100]));
    REQUIRE(clReleaseEvent(events[100]) == CL_INVALID_EVENT); /* at: twice */
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(service),
        SCENARIO(forgets_events),
        SCENARIO(cost_of_events),
        SCENARIO(leaks_by_retaining),
        SCENARIO(profiled_ring),
        SCENARIO(unfinished_events),
        SCENARIO(unmovable),
        SCENARIO(unknown_function),
        SCENARIO(closes_and_forks),
        SCENARIO(releases_twice),
        SCENARIO(bad_disk),
        SCENARIO(used_while_leaving),
        SCENARIO(threads),
        SCENARIO(holds_up_the_driver),
        SCENARIO(has_a_plugin),
        SCENARIO(leaks_in_callbacks),
        SCENARIO(hides_its_frames),
        SCENARIO(profiles_and_asks_too_much),
        SCENARIO(drips),
    };
    REQUIRE(count > 1);
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
