/* Gives a history to each site that holds several references, and keeps it up to date. */
#pragma once

#include "formats/trace.h"

/* Each follows the change to the site's counters. */
void histories_note_take(const struct trace_site *site);
void histories_note_release(const struct trace_site *site);
/* Frees the history that this thread was changing when it jumped away, if there is one. */
void histories_unlock(void);
/* For a forked child, whose trace has none. */
void histories_forget(void);
