#include "policy/budget.h"

#include "base/table.h"
#include "record/counters.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <stdlib.h>

struct charge {
    struct table_entry entry;
    uint64_t *used;
    uint64_t bytes;
    const void *owner;
};

static uint64_t used[BUDGET_SPILL + 1];
static struct table charges;

static uint64_t *account_of(int account)
{
    return &used[(unsigned)account % COUNT_OF(used)];
}

uint64_t budget_left(int account)
{
    return (account == BUDGET_SPILL ? settings.spill : settings.memory_budget) -
           LOAD(*account_of(account));
}

uint64_t budget_lower(uint64_t bytes)
{
    return settings.memory_budget ? MIN(bytes, settings.memory_budget) : bytes;
}

struct charge *budget_charge(int account, uint64_t bytes, const void *owner)
{
    SCOPED_LOCK(LOCK_BUDGET);
    struct charge *charge = bytes <= budget_left(account) ? malloc(sizeof *charge) : NULL;
    if (charge) {
        *charge = (struct charge){.used = account_of(account), .bytes = bytes, .owner = owner};
        ADD(*charge->used, bytes);
    }
    return charge;
}

static void give_back(struct charge *charge)
{
    ADD(*charge->used, -charge->bytes);
    free(charge);
}

void budget_settle(struct charge *charge, const void *handle)
{
    if (handle && charge->used == account_of(BUDGET_SPILL) &&
        counter_add(COUNTER_SPILLED, charge->bytes))
        log_line("the device is out of memory. Spilling to system memory, which is slower.");
    SCOPED_LOCK(LOCK_BUDGET);
    charge->entry.key = handle;
    if (!handle || !table_insert(&charges, &charge->entry))
        give_back(charge);
}

void budget_refund(const void *handle)
{
    if (!settings.memory_budget && !settings.spill)
        return;
    SCOPED_LOCK(LOCK_BUDGET);
    struct table_entry *entry = table_find(&charges, handle);
    if (entry) {
        table_remove(&charges, entry);
        give_back((struct charge *)entry);
    }
}

static void refund_if_owned(struct table_entry *entry, void *owner)
{
    if (((struct charge *)entry)->owner == owner) {
        table_remove(&charges, entry);
        give_back((struct charge *)entry);
    }
}

void budget_refund_owned(const void *owner)
{
    SCOPED_LOCK(LOCK_BUDGET);
    table_visit(&charges, refund_if_owned, (void *)owner);
}
