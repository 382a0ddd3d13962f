/* Keeps what one site has held over a run of any length, in a record of fixed size. */
#pragma once

#include "formats/trace.h"

/* Notes that the site took a reference, or released one, and now has `held`. */
void history_note_take(struct trace_history *history, struct trace_moment now, uint64_t held);
void history_note_release(struct trace_history *history, struct trace_moment now, uint64_t held);
