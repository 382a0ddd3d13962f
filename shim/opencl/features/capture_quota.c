#include "opencl/features/capture_quota.h"

#include "base/hash_table.h"
#include "formats/capture_file.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

struct kind {
    UT_hash_handle hh;
    uint64_t key;
    size_t taken;
};

/* Under LOCK_CAPTURES. A kind is here only while it has a file, so the table is bounded too. */
static struct quota {
    uint64_t run;
    struct kind *kinds;
    uint64_t last_number;
    size_t files;
    uint64_t bytes;
    bool is_stopped;
} quota;

uint64_t capture_run(void)
{
    const struct trace_header *header = trace_header();
    return capture_run_id(header->process_id, header->started_unix_s);
}

static void remove_kind(struct kind *kind)
{
    TABLE_REMOVE(quota.kinds, kind);
    free(kind);
}

static void begin_run_if_new(void)
{
    uint64_t run = capture_run();
    SCOPED_LOCK(LOCK_CAPTURES);
    if (quota.run == run)
        return;
    while (quota.kinds)
        remove_kind(quota.kinds);
    quota = (struct quota){.run = run};
}

bool capture_take_turn(uint64_t key, size_t most)
{
    begin_run_if_new();
    SCOPED_LOCK(LOCK_CAPTURES);
    struct kind *kind = TABLE_FIND(quota.kinds, key, key);
    if ((kind ? kind->taken : 0) >= most)
        return false;
    if (!kind && (kind = calloc(1, sizeof *kind))) {
        kind->key = key;
        if (!TABLE_ADD(quota.kinds, key, kind)) {
            free(kind);
            return false;
        }
    }
    return kind && ++kind->taken;
}

void capture_return_turn(uint64_t key)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    struct kind *kind = TABLE_FIND(quota.kinds, key, key);
    if (kind && --kind->taken == 0)
        remove_kind(kind);
}

static uint64_t next_number(bool *is_full)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    *is_full = !quota.is_stopped && quota.files >= settings.capture_count;
    if (quota.is_stopped || *is_full)
        return 0;
    quota.files++;
    return ++quota.last_number;
}

uint64_t capture_take_file(void)
{
    bool is_full;
    begin_run_if_new();
    uint64_t number = next_number(&is_full);
    if (is_full && trace_is_first("the captures are at their count"))
        log_line("the limit of %zu captures is reached, so later ones are not saved. Raise "
                 "GPUSHIM_CAPTURE_COUNT for more.",
                 settings.capture_count);
    return number;
}

void capture_return_file(void)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    quota.files--;
}

bool capture_take_bytes(uint64_t bytes)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    if (bytes > settings.capture_bytes - quota.bytes)
        return false;
    quota.bytes += bytes;
    return true;
}

void capture_return_bytes(uint64_t bytes)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    quota.bytes -= bytes;
}

bool capture_stop(void)
{
    SCOPED_LOCK(LOCK_CAPTURES);
    bool was_running = !quota.is_stopped;
    quota.is_stopped = true;
    return was_running;
}
