/* The totals that the trace keeps for each call site. */
#pragma once

#include "stack/origin.h"

struct trace_site *site_of_creation(struct origin *origin, enum trace_kind kind, uint16_t device);
/* `made_at` is 0 for an object whose creation was not seen. */
struct trace_site *site_of_retain(struct origin *origin, enum trace_kind kind, trace_ref made_at);

/* For a new object this follows site_add_object(), so that the history has its bytes. */
void site_ref(struct trace_site *site);
void site_unref(struct trace_site *site);
void site_add_object(struct trace_site *site, uint64_t bytes);
void site_drop_object(struct trace_site *site, uint64_t bytes);
/* Hands an object from one site to another without disturbing the peak. */
void site_move_object(struct trace_site *from, struct trace_site *to, uint64_t bytes);
/* For a forked child, which holds nothing. */
void sites_forget(void);
