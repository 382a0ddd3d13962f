/*
 * Threads make, retain and release shared buffers at random, and keep a simple model of what is
 * held. It prints the model's totals, for comparing with the trace's.
 */
#include "apps/support.h"

#include <pthread.h>

enum {
    THREADS = 4,
    SLOTS = 300,
    STEPS = 50000
};

static struct gpu gpu;
static _Atomic long made;
static struct slot {
    pthread_mutex_t lock;
    cl_mem buffer;
    size_t bytes;
    int references;
} slots[SLOTS];

static void step(struct slot *slot, unsigned *seed)
{
    int choice = rand_r(seed) % 10;
    if (slot->references == 0) {
        slot->bytes = 1 + (size_t)rand_r(seed) % 5000;
        if (choice < 5)
            slot->buffer = NEW_BUFFER(gpu, slot->bytes);
        else
            slot->buffer = clCreatePipe(gpu.context, 0, 1, (cl_uint)slot->bytes, NULL, NULL);
        slot->references = 1;
        made++;
    } else if (choice < 3) {
        CHECK(clRetainMemObject(slot->buffer));
        slot->references++;
    } else if (choice < 4) {
        CHECK(clRetainMemObject(slot->buffer));
        CHECK(clRetainMemObject(slot->buffer));
        slot->references += 2;
    } else {
        CHECK(clReleaseMemObject(slot->buffer));
        slot->references--;
    }
}

static void *play(void *seed)
{
    for (int i = 0; i < STEPS; i++) {
        struct slot *slot = &slots[rand_r(seed) % SLOTS];
        pthread_mutex_lock(&slot->lock);
        step(slot, seed);
        pthread_mutex_unlock(&slot->lock);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    gpu = gpu_open();
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = THREADS * (unsigned)strtoul(arguments[1], NULL, 10) + i;
        REQUIRE(pthread_create(&threads[i], NULL, play, &seeds[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    long objects = 0;
    long references = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        objects += slots[i].references > 0;
        references += slots[i].references;
        bytes += slots[i].references > 0 ? slots[i].bytes : 0;
    }
    printf("%ld %ld %ld %zu\n", made, objects, references, bytes);
    gpu_close(gpu);
    return 0;
}
