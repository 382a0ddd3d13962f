/*
 * Plays the phases that its arguments name, such as "leak=100 serve=50 free", with one site that
 * keeps buffers of 1 KiB. "pace=N" makes each later request sleep for N microseconds.
 */
#include "apps/support.h"

#include <sys/wait.h>
#include <unistd.h>

static cl_mem kept[1 << 16];
static size_t oldest;
static size_t next;
static long pace;

static void request(struct gpu gpu)
{
    CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 64)));
    if (pace > 0)
        usleep((useconds_t)pace);
}

static void drop(void)
{
    CHECK(clReleaseMemObject(kept[oldest++ % COUNT_OF(kept)]));
}

/* Each bit of `path` chooses one of two lines, so each path is a stack of its own. */
NOT_INLINED static void descend(struct gpu gpu, long path, int depth, void (*act)(struct gpu, long),
                                long number)
{
    static volatile int turns[2];
    if (depth == 0) {
        act(gpu, number);
    } else if (path & 1) {
        descend(gpu, path >> 1, depth - 1, act, number);
        turns[1] = 1;
    } else {
        descend(gpu, path >> 1, depth - 1, act, number);
        turns[0] = turns[1];
    }
}

static void use_many(struct gpu gpu, long number)
{
    for (long i = 0; i < number; i++)
        kept[next++ % COUNT_OF(kept)] = NEW_BUFFER(gpu, 64);
    while (oldest < next)
        drop();
}

static void share_context(struct gpu gpu, long is_release)
{
    CHECK(is_release ? clReleaseContext(gpu.context) : clRetainContext(gpu.context));
}

static void forget_context(struct gpu gpu, long is_release)
{
    if (!is_release)
        CHECK(clRetainContext(gpu.context)); /* at: forgotten */
}

/* That many sites each use 8 buffers for a moment. */
DEFINE(sites)
{
    for (long path = 0; path < number; path++)
        descend(gpu, path, 17, use_many, 8);
}

/* That many sites retain the context, and then all but one release it. */
DEFINE(sharers)
{
    for (volatile long i = 0; i < 2 * number; i++)
        descend(gpu, i % number, 17, i % number == number / 2 ? forget_context : share_context,
                i / number);
}

/* That many children each leak one buffer, several at a time. */
DEFINE(workers)
{
    for (long i = 0; i < number; i++) {
        if (fork() == 0)
            exit(NEW_BUFFER(gpu, 1024) ? 0 : 3);
        if (i >= 8)
            wait(NULL);
    }
    while (wait(NULL) > 0)
        continue;
}

DEFINE(set_pace)
{
    pace = number;
}

DEFINE(idle)
{
    usleep((useconds_t)(number * 1000));
}

/* Tells the test that it has come this far, and waits for a line. */
DEFINE(pause_here)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

DEFINE(free_all)
{
    while (oldest < next)
        drop();
}

/* Requests that leave the kept buffers as they are, but do 1,000 things each. */
DEFINE(churn)
{
    for (long i = 0; i < number; i++) {
        for (int j = 0; j < 1000; j++)
            CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 64)));
        request(gpu);
    }
}

/* The phases that use the site, by what each of their turns does. */
static const struct phase {
    const char *name;
    bool keeps;
    bool drops;
    bool serves;
} phases[] = {
    {"leak", .keeps = true, .serves = true},
    {"ring", .keeps = true, .drops = true, .serves = true},
    {"load", .keeps = true},
    {"serve", .serves = true},
};

NOT_INLINED static void play(struct gpu gpu, const struct phase *phase, long turns)
{
    static volatile bool keeps; /* so that the compiler makes one call of it */
    for (long i = 0; i < turns; i++) {
        keeps = phase->keeps;
        if (keeps)
            kept[next++ % COUNT_OF(kept)] = NEW_BUFFER(gpu, 1024); /* at: kept */
        if (phase->drops)
            drop();
        if (phase->serves)
            request(gpu);
    }
}

int main(__attribute__((unused)) int count, char **arguments)
{
    static const struct scenario others[] = {
        SCENARIO(sites),    SCENARIO(sharers),     SCENARIO(workers),  SCENARIO(idle),
        {"pace", set_pace}, {"pause", pause_here}, {"free", free_all}, SCENARIO(churn),
    };
    struct gpu gpu = gpu_open();
    for (char **word = arguments + 1; *word; word++) {
        const char *name = strsep(word, "=");
        long number = *word ? strtol(*word, NULL, 10) : 0;
        const struct phase *phase = phases;
        while (phase < phases + COUNT_OF(phases) && strcmp(phase->name, name) != 0)
            phase++;
        if (phase < phases + COUNT_OF(phases))
            play(gpu, phase, number);
        else
            find_scenario(others, COUNT_OF(others), name)->run(gpu, number);
    }
    gpu_close(gpu);
    return 0;
}
