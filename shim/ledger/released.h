/*
 * The most recently released handles, for noticing their misuse. The memory is fixed: a handle is
 * forgotten when another takes its slot, and when the driver hands it out again.
 */
#pragma once

#include "stack/origin.h"

bool is_released(const void *handle);
/* `site` is where the object was made. */
void released_remember(const void *handle, trace_ref site);
void released_forget(const void *handle);
void released_forget_all(void);

/* Records, and prints once, that a released handle was passed to a call. */
void released_report_misuse(struct origin *origin, const void *handle, enum trace_misuse_kind kind);
