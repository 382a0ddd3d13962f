/*
 * Containment keeps a leak of events or buffers from filling the device. docs/containment.md says
 * what users can rely on.
 *
 * A driver gives a freed object's address to the next one. So an object that may be contained is
 * never known to the program by that address: it gets a *proxy*, a handle of ours (slots.h). Only
 * the objects of a site that already holds many get one (suspects.h).
 *
 * With containment on, each wrapper runs between contain_begin() and contain_end(). The first puts
 * the driver's handles in place of the proxies, and pins their records (loans.h). So the handlers,
 * the repairs and the ledger see only the driver's handles, and know nothing of containment. A
 * buffer that is on disk is brought back then (buffers.h). An event that has been given back is
 * answered for (events.h). The second follows what the call did, and makes new proxies.
 *
 * Invariants:
 * - The driver never sees a proxy, and the program never sees the driver's handle behind one.
 * - Nothing is contained while a call, a command, a mapping, a kernel, a view or a callback refers
 *   to it.
 * - This holds also for a call that is not entered, such as one from a signal handler.
 */
#pragma once

#include "opencl/contain/contained_call.h"

/* Rewrites the parameters. If it returns false the driver is not needed, and the status is set. */
bool contain_begin(struct contained_call *contained);
/* For a call that has failed. Returns whether room has been made, so that it should run again. */
bool contain_retry(struct contained_call *contained);
/* `made` is what the call returns, if that is a pointer. Returns what the program is to get. */
void *contain_end(struct contained_call *contained, void *made);
