/* Entering what a call has made in the ledger, and in the budget. */
#pragma once

#include "cuda/driver/devices.h"
#include "ledger/ledger.h"

/* Does nothing inside another call. With no `owner`, the object outlives every context. */
void cuda_track(struct cuda_call *call, struct place place, const void *handle, uint64_t bytes);
void cuda_track_lasting(struct cuda_call *call, const void *handle);
/* Notes what an allocation asked for, so that a refusal can be explained and its retry known. */
void cuda_note_request(struct cuda_call *call, int status, const void *result, uint64_t bytes);
/* The same, and tracks what it made. Returns `status`. */
int cuda_track_allocation(struct cuda_call *call, int status, void *const *handle, uint64_t bytes);

/* The first comes before the driver can reuse the handle. The second returns `status`. */
struct release cuda_begin_release(struct cuda_call *call, const void *handle);
int cuda_end_release(struct release release, int status);
/* If `status` is success, frees all that `owner` has, which may be NULL. Returns `status`. */
int cuda_free_owned(int status, const void *owner);
void cuda_untrack(struct cuda_call *call, const void *handle);
/* Whether exit() has begun. It is known from the first tracked object on. */
bool cuda_is_exiting(void);
/* Whether a call freed its object, or found that CUDA has shut down and freed it already. */
bool cuda_has_freed(int status);

/* Before a call, its place is needed only for the budget. After it, a runtime has a context. */
struct place cuda_place_for_budget(const struct cuda_call *call);
/* Makes the program's call, which takes `bytes` of its kind, unless the budget forbids it. */
int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes);
