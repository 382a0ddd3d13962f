/* Whether leaks are to be contained, and the trace's account of that. */
#pragma once

#include "formats/trace.h"
#include "rules/match.h"

/* A setting or a rule asks for some containment. It is set as the shim starts, and then stays. */
extern bool containment_is_on;

void containment_start(void);
/* Whether it is asked for this kind on this device, in which case it is about to act. */
bool containment_covers(enum trace_containment_kind kind, const struct device_identity *device);

/* The program can call this function, whose parameters the shim does not know. */
void containment_note_unwrapped(const char *name);
/* A layer cannot see which functions the program finds with dlsym(). */
void containment_note_layer(void);
/* Whether either has turned containment off. What is contained must still be served. */
bool containment_is_stopped(void);

/* With containment off, notes a new buffer that it could not move, so that it is not suggested. */
void containment_note_host_memory(const void *handle);

/* The record of a site that makes objects. Finding it takes no lock, and may give NULL. */
struct trace_contained *containment_find(trace_ref site);
struct trace_contained *containment_record(trace_ref site);
