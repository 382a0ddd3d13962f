/* The memory that GPUSHIM_MEMORY_BUDGET allows each device, and that GPUSHIM_SPILL allows beyond
 * it. */
#pragma once

#include "base/base.h"

/* An account is a CUDA device's number, or one of the last two. */
enum {
    BUDGET_DEVICES = 64,
    BUDGET_OPENCL = BUDGET_DEVICES,
    BUDGET_SPILL,
};

/* Sets the bytes aside. NULL if they are not there. */
struct charge *budget_charge(int account, uint64_t bytes, const void *owner);
/* Ties the charge to what was made, or gives it back if `handle` is NULL. */
void budget_settle(struct charge *charge, const void *handle);
void budget_refund(const void *handle);
void budget_refund_owned(const void *owner);

uint64_t budget_left(int account);
/* A device's memory as the program should be told it. */
uint64_t budget_lower(uint64_t bytes);
