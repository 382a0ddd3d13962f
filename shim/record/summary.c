#include "record/summary.h"

#include "base/text.h"
#include "formats/work.h"
#include "runtime/log.h"
#include "runtime/trace_file.h"
#include "runtime/trace_writer.h"
#include "stack/origin.h"

#include <inttypes.h>

enum {
    HOLDERS_SHOWN = 5
};

static void add_objects(struct text *line, uint32_t kind, uint64_t count, uint64_t bytes)
{
    text_printf(line, "%" PRIu64 " %s", count, trace_kind_name(kind, count));
    if (bytes > 0) {
        text_add(line, " (");
        text_add_size(line, bytes);
        text_add(line, ")");
    }
}

static void list_held(struct text *line)
{
    uint64_t objects[KIND_COUNT] = {0};
    uint64_t bytes[KIND_COUNT] = {0};
    for (const struct trace_site *site = NULL; (site = trace_next(TRACE_SITE, site));) {
        objects[site->kind] += LOAD(site->objects);
        bytes[site->kind] += LOAD(site->bytes);
    }
    for (uint32_t kind = 0; kind < KIND_COUNT; kind++) {
        if (objects[kind] > 0) {
            text_add(line, line->length ? ", " : "");
            add_objects(line, kind, objects[kind], bytes[kind]);
        }
    }
}

static enum work judge_work(void)
{
    unsigned signs = 0;
    for (const enum trace_type *type = work_record_types; *type; type++) {
        for (const void *record = NULL; (record = trace_next(*type, record));)
            signs |= work_signs_of(record);
    }
    return work_judge(signs);
}

void summary_print(void)
{
    uint64_t launches = 0;
    uint64_t repaired = 0;
    uint64_t failures = 0;
    for (const struct trace_kernel *kernel = NULL; (kernel = trace_next(TRACE_KERNEL, kernel));)
        launches += LOAD(kernel->launches);
    for (const struct trace_repair *repair = NULL; (repair = trace_next(TRACE_REPAIR, repair));)
        repaired += repair->strategy ? LOAD(repair->count) : 0;
    for (const struct trace_failure *call = NULL; (call = trace_next(TRACE_FAILURE, call));)
        failures += LOAD(call->count);
    log_line("kernel launches: %" PRIu64 ", of which repaired: %" PRIu64 ". Failed calls: %" PRIu64
             ".",
             launches, repaired, failures);

    const char *shortfall = work_title(judge_work());
    if (shortfall)
        log_line("%s.", shortfall);

    SCOPED_TEXT(held);
    list_held(&held);
    if (held.length > 0)
        log_line("still held at exit: %s.", text_string(&held));
    if (trace_file_path())
        log_line("for the details, run: shimreport %s", trace_file_path());
}

/* More bytes first; then more objects, since events can pin memory that is counted elsewhere. */
static bool outranks(const struct trace_site *a, const struct trace_site *b)
{
    if (LOAD(a->bytes) != LOAD(b->bytes))
        return LOAD(a->bytes) > LOAD(b->bytes);
    return LOAD(a->objects) > LOAD(b->objects);
}

void summary_print_holders(void)
{
    const struct trace_site *top[HOLDERS_SHOWN + 1] = {0};
    for (const struct trace_site *site = NULL; (site = trace_next(TRACE_SITE, site));) {
        if (LOAD(site->bytes) == 0 && LOAD(site->objects) <= 1)
            continue;
        size_t rank = HOLDERS_SHOWN;
        for (; rank > 0 && (!top[rank - 1] || outranks(site, top[rank - 1])); rank--)
            top[rank] = top[rank - 1];
        top[rank] = site;
    }
    log_line(top[0] ? "the largest holders are:" : "the program holds no memory objects.");
    for (size_t rank = 0; rank < HOLDERS_SHOWN && top[rank]; rank++) {
        char place[128];
        SCOPED_TEXT(objects);
        stack_describe(top[rank]->stack, place, sizeof place);
        add_objects(&objects, top[rank]->kind, LOAD(top[rank]->objects), LOAD(top[rank]->bytes));
        log_line("  %s from %s at %s", text_string(&objects), top[rank]->call.name, place);
    }
}
