/* Entering what a call has made in the ledger, and in the budget. */
#pragma once

#include "cuda/driver/devices.h"
#include "ledger/ledger.h"

/* Does nothing inside another call. With no `owner`, the object outlives every context. */
void cuda_track(struct cuda_call *call, struct place place, const void *handle, uint64_t bytes);
/* Call it before the driver can reuse the handle, and then confirm or undo it in the ledger. */
struct release cuda_begin_release(struct cuda_call *call, const void *handle);
void cuda_untrack(struct cuda_call *call, const void *handle);
/* Whether exit() has begun. It is known from the first tracked object on. */
bool cuda_is_exiting(void);
/* Whether a call freed its object, or found that CUDA has shut down and freed it already. */
bool cuda_has_freed(int status);

/* Makes the program's call, which takes `bytes` of device memory, unless the budget forbids it. */
int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes);
