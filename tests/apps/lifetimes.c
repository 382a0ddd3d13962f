/* Ends in every way that a process can, and holds very many objects. */
#include "apps/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves 7 buffers of 1000 bytes. */
static void work(struct gpu gpu)
{
    for (int i = 0; i < 21; i++) {
        cl_mem buffer = NEW_BUFFER(gpu, 1000); /* at: work */
        if (i % 3 != 0)
            CHECK(clReleaseMemObject(buffer));
    }
}

DEFINE(signalled)
{
    work(gpu);
    signal((int)number, SIG_DFL);
    raise((int)number);
}

DEFINE(no_handlers)
{
    struct sigaction before[NSIG] = {0};
    for (int i = 1; i < NSIG; i++)
        sigaction(i, NULL, &before[i]);
    work(gpu);
    for (int i = 1; i < NSIG; i++) {
        if (before[i].sa_handler != SIG_DFL && before[i].sa_handler != SIG_IGN)
            printf("%d\n", i);
    }
}

DEFINE(skips_handlers)
{
    work(gpu);
    _exit(0);
}

DEFINE(executes)
{
    work(gpu);
    execl("/proc/self/exe", "lifetimes", "skips_handlers", NULL);
}

DEFINE(waits)
{
    work(gpu);
    puts("ready");
    fflush(stdout);
    getchar();
}

DEFINE(forks)
{
    work(gpu);
    if (fork() == 0) {
        REQUIRE(NEW_BUFFER(gpu, 55));
        exit(0);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

static cl_mem for_handler;
static cl_mem for_destructor;

static void release_in_handler(void)
{
    clReleaseMemObject(for_handler);
}

__attribute__((destructor)) static void release_in_destructor(void)
{
    if (for_destructor)
        clReleaseMemObject(for_destructor);
}

DEFINE(releases_at_exit)
{
    atexit(release_in_handler);
    for_handler = NEW_BUFFER(gpu, 10);
    for_destructor = NEW_BUFFER(gpu, 20);
}

static void print_resident_bytes(void)
{
    char line[128];
    FILE *status = fopen("/proc/self/statm", "re");
    REQUIRE(status && fgets(line, sizeof line, status));
    printf("%ld\n", strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE));
    fclose(status);
}

DEFINE(churn)
{
    for (long i = 1; i <= number; i++) {
        CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 64)));
        if (i == number / 10 || i == number)
            print_resident_bytes();
    }
}

DEFINE(hoard)
{
    print_resident_bytes();
    for (long i = 0; i < number; i++)
        REQUIRE(NEW_BUFFER(gpu, 64));
    print_resident_bytes();
}

/* Each bit of `path` chooses one of two lines, so each path is a stack of its own. */
NOT_INLINED static void descend(struct gpu gpu, long path, int depth)
{
    static volatile int turns[2];
    if (depth == 0) {
        REQUIRE(NEW_BUFFER(gpu, 10));
    } else if (path & 1) {
        descend(gpu, path >> 1, depth - 1);
        turns[1] = 1;
    } else {
        descend(gpu, path >> 1, depth - 1);
        turns[0] = turns[1];
    }
}

DEFINE(many_sites)
{
    for (long path = 0; path < number; path++)
        descend(gpu, path, 17);
}

int main(__attribute__((unused)) int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(signalled), SCENARIO(no_handlers), SCENARIO(skips_handlers),   SCENARIO(executes),
        SCENARIO(waits),     SCENARIO(forks),       SCENARIO(releases_at_exit), SCENARIO(churn),
        SCENARIO(hoard),     SCENARIO(many_sites),
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
