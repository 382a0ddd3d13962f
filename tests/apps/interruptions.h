/* What interrupted.c and forking.c share: a launch to repair, signals and a busy thread. */
#pragma once

#include "apps/support.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#define UNUSED __attribute__((unused))

static struct gpu shared;
static cl_program program;
static _Atomic bool should_stop;

static inline void prepare(struct gpu gpu)
{
    shared = gpu;
    program =
        gpu_build(gpu, "#define ID get_local_id(0)\n__kernel void k(__global int *o) { *o = ID; }");
}

/* It must be repaired, by a variant that is compiled the first time. */
static inline void launch(cl_kernel kernel)
{
    size_t size = 1024;
    CHECK(clEnqueueNDRangeKernel(shared.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
}

static inline void launch_once(void)
{
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    launch(kernel);
    CHECK(clReleaseKernel(kernel));
}

/* The tests look for this one repair and this one leak. */
static inline void show_that_all_goes_on(void)
{
    launch_once();
    REQUIRE(NEW_BUFFER(shared, 77));
    CHECK(clReleaseProgram(program));
}

static inline void handle(int number, void (*handler)(int), int flags)
{
    REQUIRE(!sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, 0));
}

static inline void set_timer(long microseconds)
{
    struct itimerval timer = {.it_value.tv_usec = microseconds};
    REQUIRE(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static inline pthread_t start_without_signals(void *(*work)(void *))
{
    pthread_t thread;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return thread;
}

static inline void *churn(UNUSED void *context)
{
    while (!should_stop) {
        CHECK(clReleaseMemObject(NEW_BUFFER(shared, 8)));
        CHECK(clReleaseProgram(gpu_build(shared, "")));
    }
    return NULL;
}
