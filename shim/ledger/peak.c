#include "ledger/peak.h"

#include "runtime/locks.h"
#include "runtime/trace_writer.h"

static uint64_t held_bytes;

void peak_add_bytes(uint64_t bytes)
{
    struct trace_header *header = trace_header();
    uint64_t total = ADD(held_bytes, bytes);
    if (total <= LOAD(header->peak_bytes))
        return;
    SCOPED_QUICK_LOCK(LOCK_PEAK);
    if (total > LOAD(header->peak_bytes)) {
        STORE(header->peak_bytes, total);
        STORE(header->peak_ns, LOAD(header->last_work_ns));
    }
}

void peak_drop_bytes(uint64_t bytes)
{
    ADD(held_bytes, -bytes);
}

uint64_t peak_held_bytes(void)
{
    return LOAD(held_bytes);
}

void peak_forget(void)
{
    held_bytes = 0;
}
