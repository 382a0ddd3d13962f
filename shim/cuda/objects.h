/* Entering what a call has made in the ledger, and in the budget. */
#pragma once

#include "cuda/devices.h"

/* Does nothing inside another call. With no `owner`, the object outlives every context. */
void cuda_track(struct cuda_call *call, struct place place, const void *handle, uint64_t bytes);
void cuda_untrack(struct cuda_call *call, const void *handle);
/* Whether a call that frees something did, or found that CUDA has shut down and freed it already.
 */
bool cuda_has_freed(int status);

/* Makes the program's call, which takes `bytes` of device memory, unless the budget forbids it. */
int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes);
