/*
 * The memory that GPUSHIM_MEMORY_BUDGET allows each device, and that GPUSHIM_SPILL allows beyond
 * it. Every API allocates in three steps: reserve, ask the driver if that was granted, and commit.
 */
#pragma once

#include "runtime/claims.h"

/* A device is a CUDA or HIP device's number, or BUDGET_OPENCL, which all OpenCL devices share. */
enum {
    BUDGET_DEVICES = 64,
    BUDGET_OPENCL = BUDGET_DEVICES,
};

struct reservation {
    bool is_granted;
    struct claim charge; /* with no object if there is nothing to count */
};

bool budget_is_set(void);
bool budget_may_spill(void);

/* Sets device memory aside. Always granted without a budget. `owner` may be NULL. */
struct reservation budget_reserve(int device, uint64_t bytes, const void *owner);
/* Sets system memory aside, for a device that is full. Never granted unless it may spill. */
struct reservation budget_reserve_spill(uint64_t bytes, const void *owner);
/* Ties the bytes to what was made, or gives them back if `handle` is NULL. */
void budget_commit(struct reservation reservation, const void *handle);

/* Call these before the driver frees the memory, and so before it can reuse the handle. */
void budget_refund(const void *handle);
void budget_refund_owned(const void *owner);

/* A device's total memory, and its free memory, as the program should be told them. */
uint64_t budget_lower(uint64_t total);
uint64_t budget_lower_free(int device, uint64_t available);
