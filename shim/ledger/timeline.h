/* How far the run has come, and samples of its totals, taken as the program works. No thread. */
#pragma once

#include "formats/trace.h"

enum activity {
    ACTIVITY_CALL,     /* a copy or a retain */
    ACTIVITY_CREATION, /* it begins a job if memory was released since the last job */
    ACTIVITY_LAUNCH,   /* it is always a job */
};

/* Moves the clocks on, and takes a sample if one is due. */
void timeline_note_work(enum activity activity);
/* Notes an object that comes or goes. Neither is work, so a teardown takes no time. */
void timeline_add_object(void);
void timeline_drop_object(uint64_t bytes);
/* The moment of the last work. */
struct trace_moment timeline_now(void);
/* For a forked child, which has done nothing. */
void timeline_forget(void);
