/* The totals that the trace keeps for each call site. All of it is lock-free. */
#pragma once

#include "stack/origin.h"

struct trace_site *site_of_creation(struct origin *origin, enum trace_kind kind, uint16_t device);
/* `made_at` is NULL for an object whose creation was not seen. */
struct trace_site *site_of_retain(struct origin *origin, enum trace_kind kind,
                                  const struct trace_site *made_at);

void site_add_reference(struct trace_site *site);
void site_drop_reference(struct trace_site *site);
void site_add_object(struct trace_site *site, uint64_t bytes);
void site_drop_object(struct trace_site *site, uint64_t bytes);
/* Hands an object from one site to another without disturbing the peak. */
void site_move_object(struct trace_site *from, struct trace_site *to, uint64_t bytes);
