/* Judges from its history whether a site keeps growing. docs/leaks.md gives the rules in words. */
#pragma once

#include "formats/trace.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    /* Fewer than this is a handful, not a trend. */
    GROWTH_LEAST = 8
};

/* A history that nothing is changing, with its spans in order of time. */
struct growth_history {
    const struct trace_span *spans;
    size_t count;            /* at most TRACE_MAX_SPANS */
    struct trace_moment end; /* the process's last work */
};

/* The part of a run to judge, in seconds. The whole run is from 0 to INFINITY. */
struct growth_window {
    double from;
    double to;
};

struct growth_verdict {
    bool is_growing;
    uint32_t before;   /* references held as the window began */
    uint32_t after;    /* and as it ended */
    uint32_t reached;  /* before the releases that it ended with, such as those of a teardown */
    uint32_t floor;    /* the count that a growing site had come to stay above */
    double per_second; /* 0 unless it grew for long enough to tell */
    bool is_blurred;   /* the history has too little detail at an edge of the window */
};

/*
 * A site that grew until the work ended is growing, even if it has released everything since. While
 * the process runs, compare `after` with `floor` too.
 */
struct growth_verdict growth_judge(struct growth_history history, struct growth_window window);
