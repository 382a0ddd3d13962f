/*
 * Invariants of merging:
 * - Counters are only ever added together, so totals stay right.
 * - What a verdict rests on is kept: a site's call and kind, a failure's call and code, and whether
 *   a launch was repaired, with proof or without. So a fault that begins after the limit is still
 * reported.
 * - A merged record claims nothing that is not true of all that it stands for.
 */
#include "runtime/trace_limits.h"

#include "runtime/settings.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    USUAL_STACKS = 20000,
    MOST_STACKS = 4000000,
    /* For a type that has no row: the bytes of its records, and again of its texts. */
    DEFAULT_BYTES = 4 * MIB,
    /* So that a limit in bytes also bounds the number of texts, which the index pays for. */
    LEAST_TEXT_COST = 128,
    /* Texts beyond this size, such as build logs, leave a quarter of the room to names. */
    LONGEST_NAME = 512,
};

/* The limit of a type that is bounded by a setting of its own. */
#define BY_SETTING UINT32_MAX

static void merge_module(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    (void)step;
    record->module = (struct trace_module){record->head, .path = others};
}

static void merge_site(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    (void)others;
    record->site.origin = 0;
    if (step == MERGE_PLACES)
        record->site.stack = 0;
}

static void merge_unfreed(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    (void)step, (void)others;
    record->unfreed.holder = 0;
}

static void merge_failure(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    if (record->failure.subject)
        record->failure.subject = others;
    if (step == MERGE_PLACES)
        record->failure.stack = 0;
}

static void merge_misuse(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    (void)others;
    record->misuse.site = 0;
    if (step == MERGE_PLACES)
        record->misuse.stack = 0;
}

/* With no hash, different sources are not taken for one that is compiled again and again. */
static void merge_build(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    record->build.source_hash = 0;
    record->build.options = others;
    if (step == MERGE_PLACES)
        record->build.stack = 0;
}

static void merge_build_times(union mergeable_record *record, enum merge_step step,
                              trace_ref others)
{
    record->build_times.code_hash = 0;
    record->build_times.options = record->build_times.kernel = others;
    if (step == MERGE_PLACES)
        record->build_times.stack = 0;
}

static void merge_kernel(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    (void)step;
    record->kernel.name = others;
}

static void merge_repair(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    const struct trace_repair exact = record->repair;
    record->repair = (struct trace_repair){
        exact.head,
        .kernel = step == MERGE_PLACES ? others : exact.kernel,
        .device = exact.device,
        .strategy = exact.strategy,
        .problem = others,
        .reason = step == MERGE_PLACES && exact.reason ? others : exact.reason,
        .requested = {TRACE_VARIOUS_SIZES},
    };
}

static void merge_answer(union mergeable_record *record, enum merge_step step, trace_ref others)
{
    record->answer.subject = others;
    if (step == MERGE_PLACES)
        record->answer.name = others;
}

static const struct limit {
    size_t records;
    size_t text_bytes;
    void (*merge)(union mergeable_record *record, enum merge_step step, trace_ref others);
    bool grows_with_stacks; /* in proportion to GPUSHIM_MAX_SITES, once that is above the usual */
} limits[] = {
    [TRACE_MODULE] = {5000, 1 * MIB, .merge = merge_module},
    [TRACE_STACK] = {BY_SETTING, 1 * MIB, .grows_with_stacks = true},
    [TRACE_SITE] = {40000, .merge = merge_site, .grows_with_stacks = true},
    [TRACE_UNFREED] = {60000, .merge = merge_unfreed, .grows_with_stacks = true},
    [TRACE_FAILURE] = {10000, 2 * MIB, .merge = merge_failure},
    [TRACE_MISUSE] = {10000, .merge = merge_misuse},
    [TRACE_BUILD] = {10000, 2 * MIB, .merge = merge_build},
    [TRACE_BUILD_TIMES] = {10000, 2 * MIB, .merge = merge_build_times},
    [TRACE_KERNEL] = {10000, 4 * MIB, .merge = merge_kernel},
    [TRACE_REPAIR] = {10000, 2 * MIB, .merge = merge_repair},
    [TRACE_HISTORY] = {.records = BY_SETTING}, /* ledger/histories.c makes ever fewer */
    [TRACE_CALL_LOG] = {.records = BY_SETTING},
    [TRACE_CHECKSUM] = {.records = BY_SETTING},
    [TRACE_CODE] = {50000, .text_bytes = 32 * MIB},
    [TRACE_ANSWER] = {10000, 1 * MIB, .merge = merge_answer},
};

static struct limit limit_of(enum trace_type type)
{
    return type < COUNT_OF(limits) ? limits[type] : (struct limit){0};
}

static size_t scaled(struct limit limit, size_t usual)
{
    uint64_t stacks = MIN(MAX(settings.max_sites, USUAL_STACKS), MOST_STACKS);
    return limit.grows_with_stacks ? (size_t)(usual * stacks / USUAL_STACKS) : usual;
}

/* Each step has a quarter more room than the one before. */
size_t trace_most_records(const struct trace_record *model, enum merge_step step)
{
    struct limit limit = limit_of(model->type);
    if (limit.records == BY_SETTING)
        return SIZE_MAX;
    size_t most = limit.records ? scaled(limit, limit.records) : DEFAULT_BYTES / model->size;
    return most + most / 4 * step;
}

size_t trace_most_text(enum trace_type owner)
{
    struct limit limit = limit_of(owner);
    return limit.text_bytes ? scaled(limit, limit.text_bytes) : DEFAULT_BYTES;
}

size_t trace_text_cost(enum trace_type owner, size_t used, size_t size)
{
    size_t most = trace_most_text(owner);
    size_t cost = MAX(size, LEAST_TEXT_COST);
    return used + cost <= (size > LONGEST_NAME ? most - most / 4 : most) ? cost : 0;
}

bool trace_merge(const struct trace_record *model, enum merge_step step, trace_ref others,
                 union mergeable_record *merged)
{
    struct limit limit = limit_of(model->type);
    if (!limit.merge)
        return false;
    memcpy(merged, model, model->size);
    limit.merge(merged, step, others);
    return true;
}
