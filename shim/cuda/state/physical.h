/* Memory from cuMemCreate(), which lasts until its handle is released and it is mapped nowhere. */
#pragma once

#include "base/base.h"

struct cuda_call;

/*
 * The ledger and the budget know the memory by its record's address, since the driver may reuse a
 * released handle while the memory is still mapped.
 */
struct physical;

/* NULL when out of memory. Until it is added, the caller frees it with free(). */
struct physical *physical_new(void);
/* Ties the record to its handle, with one reference. False when out of memory. */
bool physical_add(struct physical *physical, uint64_t handle);

/* False if the handle is not known. */
bool physical_ref(uint64_t handle);
void physical_map(uint64_t handle, const char *address, size_t size);
/* These two untrack the memory, as part of `call`, once nothing holds it. */
void physical_unref(struct cuda_call *call, uint64_t handle);
void physical_unmap(struct cuda_call *call, const char *address, size_t size);
