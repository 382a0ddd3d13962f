#include "policy/budget.h"

#include "base/hash_table.h"
#include "record/counters.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <stdlib.h>

struct charge {
    const void *handle;
    const void *owner;
    uint64_t *account;
    uint64_t bytes;
    UT_hash_handle hh;
};

/* LOCK_BUDGET guards all three. */
static uint64_t device_accounts[BUDGET_OPENCL + 1];
static uint64_t spill_account;
static struct charge *charges;

static uint64_t *account_of(int device)
{
    return &device_accounts[(unsigned)device % COUNT_OF(device_accounts)];
}

bool budget_is_set(void)
{
    return settings.memory_budget > 0;
}

bool budget_may_spill(void)
{
    return settings.spill > 0;
}

static void give_back(struct charge *charge)
{
    *charge->account -= charge->bytes;
    free(charge);
}

static void cancel_reservation(void *charge)
{
    SCOPED_LOCK(LOCK_BUDGET);
    give_back(charge);
}

static struct reservation reserve(uint64_t *account, uint64_t limit, uint64_t bytes,
                                  const void *owner)
{
    SCOPED_LOCK(LOCK_BUDGET);
    struct charge *charge = bytes <= limit - *account ? malloc(sizeof *charge) : NULL;
    if (!charge)
        return (struct reservation){.is_granted = false};
    *charge = (struct charge){.owner = owner, .account = account, .bytes = bytes};
    *account += bytes;
    return (struct reservation){true, claim_begin(CLAIM_PRIVATE, cancel_reservation, charge)};
}

struct reservation budget_reserve(int device, uint64_t bytes, const void *owner)
{
    if (!budget_is_set())
        return (struct reservation){.is_granted = true};
    return reserve(account_of(device), settings.memory_budget, bytes, owner);
}

struct reservation budget_reserve_spill(uint64_t bytes, const void *owner)
{
    if (!budget_may_spill())
        return (struct reservation){.is_granted = false};
    return reserve(&spill_account, settings.spill, bytes, owner);
}

static void refund(const void *handle)
{
    struct charge *charge = TABLE_FIND(charges, handle, handle);
    if (charge) {
        TABLE_REMOVE(charges, charge);
        give_back(charge);
    }
}

void budget_commit(struct reservation reservation, const void *handle)
{
    struct charge *charge = reservation.charge.object;
    if (!charge)
        return;
    SCOPED_UNINTERRUPTED;
    if (!claim_end(&reservation.charge))
        return;
    if (handle && charge->account == &spill_account && counter_add(COUNTER_SPILLED, charge->bytes))
        log_line("the device is out of memory. Spilling to system memory, which is slower.");
    SCOPED_LOCK(LOCK_BUDGET);
    /* If the driver has reused the handle, the old memory went by a route that we do not see. */
    refund(handle);
    charge->handle = handle;
    if (!handle || !TABLE_ADD(charges, handle, charge))
        give_back(charge);
}

void budget_refund(const void *handle)
{
    if (!budget_is_set() && !budget_may_spill())
        return;
    SCOPED_LOCK(LOCK_BUDGET);
    refund(handle);
}

void budget_refund_owned(const void *owner)
{
    SCOPED_LOCK(LOCK_BUDGET);
    TABLE_FOR_EACH (charges, charge) {
        if (charge->owner == owner)
            refund(charge->handle);
    }
}

uint64_t budget_lower(uint64_t total)
{
    return budget_is_set() ? MIN(total, settings.memory_budget) : total;
}

uint64_t budget_lower_free(int device, uint64_t available)
{
    SCOPED_LOCK(LOCK_BUDGET);
    return budget_is_set() ? MIN(available, settings.memory_budget - *account_of(device))
                           : available;
}
