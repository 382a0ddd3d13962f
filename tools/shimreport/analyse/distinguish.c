/*
 * A program's own helper, such as new_buffer(), is the lead frame of every stack that goes through
 * it. Rows that would read the same are split by the first frame in which their stacks differ, and
 * each part is split again until it has one stack. Frames that they share are not shown.
 *
 * Frames are tried in the order of their use to a reader: the user's own callers, then the frames
 * between the lead and the GPU call, then the other callers.
 */
#include "shimreport/analyse/distinguish.h"

#include "base/base.h"
#include "shimreport/lead.h"
#include "shimreport/places.h"

enum {
    /* More stacks than this come from recursion, and their places would be as long as they are. */
    MOST_SPLIT_AGAIN = 100,
};

struct row {
    const char *call;
    const struct stack *stack;
};

static void add_row(struct pool *pool, GPtrArray *rows, const char *call, const struct stack *stack)
{
    struct row *row = POOL_NEW(pool, struct row);
    *row = (struct row){call, stack};
    if (stack->count > 0)
        g_ptr_array_add(rows, row);
}

static GPtrArray *rows_of_sites(struct pool *pool, const GPtrArray *sites)
{
    GPtrArray *rows = pool_list(pool);
    FOR_EACH (struct site, site, sites)
        add_row(pool, rows, site->call, site->stack);
    return rows;
}

/* With `by_code`, failures of one call with different codes count as different calls. */
static GPtrArray *rows_of_errors(struct pool *pool, const GPtrArray *errors, bool by_code)
{
    GPtrArray *rows = pool_list(pool);
    FOR_EACH (struct error, error, errors)
        add_row(pool, rows,
                by_code ? pool_printf(pool, "%s %d", error->call, (int)error->code) : error->call,
                error->stack);
    return rows;
}

/* Whether the lead is a Python line that has called a C function through ctypes or cffi. */
static bool calls_directly(const struct stack *stack)
{
    const struct frame *lead = &stack->frames[stack->lead];
    for (const struct frame *frame = stack->frames; frame < lead; frame++) {
        if (frame->kind == FRAME_PYTHON)
            return false;
    }
    return lead->kind == FRAME_PYTHON && frame_is_foreign_call(stack->frames);
}

/* One line through which different functions are called is a wrapper. Its caller is the lead. */
static void pass_over_wrappers(struct pool *pool, const GPtrArray *rows)
{
    g_autoptr(GHashTable) first_calls = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) wrappers = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct row, row, rows) {
        if (!calls_directly(row->stack))
            continue;
        char *line = (char *)format_frame(pool, &row->stack->frames[row->stack->lead]);
        const char *first = g_hash_table_lookup(first_calls, line);
        if (!first)
            g_hash_table_insert(first_calls, line, (char *)row->call);
        else if (first != row->call)
            g_hash_table_add(wrappers, line);
    }
    FOR_EACH (struct row, row, rows) {
        struct stack *stack = (struct stack *)row->stack;
        if (stack->lead + 1 == stack->count || !calls_directly(stack) ||
            !g_hash_table_contains(wrappers, format_frame(pool, &stack->frames[stack->lead])))
            continue;
        size_t caller = stack_choose_lead(stack, stack->lead + 1);
        if (stack->frames[caller].owner >= stack->frames[stack->lead].owner)
            stack->lead = caller;
    }
}

/* The frame to try at this step, or NULL when there is none left. */
static const struct frame *frame_at(const struct stack *stack, size_t step)
{
    const struct frame *lead = &stack->frames[stack->lead];
    const struct frame *end = stack->frames + stack->count;
    for (const struct frame *frame = lead; frame < end; frame++) {
        if (frame->owner >= lead->owner && step-- == 0)
            return frame;
    }
    if (step < stack->lead)
        return lead - 1 - step;
    step -= stack->lead;
    for (const struct frame *frame = lead; frame < end; frame++) {
        if (frame->owner < lead->owner && step-- == 0)
            return frame;
    }
    return NULL;
}

/* With `is_exact`, it also tells apart two calls in a function that has no lines. */
static const char *label_at(struct pool *pool, const struct stack *stack, size_t step,
                            bool is_exact)
{
    const struct frame *frame = frame_at(stack, step);
    if (!frame)
        return "";
    if (step == 0 && frame->line)
        return pool_printf(pool, " in %.*s", (int)(base_name(frame->file) - frame->file),
                           frame->file);
    return pool_printf(pool, " %s %s",
                       step == 0                             ? "at"
                       : frame < &stack->frames[stack->lead] ? "via"
                                                             : "from",
                       is_exact ? format_position(pool, frame) : format_spot(pool, frame));
}

static void add_to_part(GHashTable *parts, const char *key, const struct stack *stack)
{
    if (!g_hash_table_contains(parts, key))
        g_hash_table_insert(parts, (char *)key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(parts, key), (void *)stack);
}

static GHashTable *new_parts(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void set_places(const GPtrArray *stacks, const char *place)
{
    FOR_EACH (struct stack, stack, stacks)
        stack->place = place;
}

/* Each step is tried twice: by name, and then by address. */
static void split(struct pool *pool, const GPtrArray *stacks, const char *place, size_t attempt)
{
    g_autoptr(GHashTable) parts = new_parts();
    for (bool has_more = stacks->len > 1; has_more && g_hash_table_size(parts) < 2; attempt++) {
        g_hash_table_remove_all(parts);
        has_more = false;
        FOR_EACH (const struct stack, stack, stacks) {
            add_to_part(parts, label_at(pool, stack, attempt / 2, attempt % 2), stack);
            has_more |= attempt / 2 < stack->count;
        }
    }
    if (g_hash_table_size(parts) < 2) {
        set_places(stacks, place);
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, parts);
    const char *label;
    for (GPtrArray *part; g_hash_table_iter_next(&each, (void **)&label, (void **)&part);) {
        const char *longer = pool_printf(pool, "%s%s", place, label);
        if (part->len > MOST_SPLIT_AGAIN)
            set_places(part, longer);
        else
            split(pool, part, longer, attempt);
    }
}

/* A stack that is in several tables keeps the place that it got for the first. */
static void distinguish(struct pool *pool, const GPtrArray *rows)
{
    g_autoptr(GHashTable) alike = new_parts();
    FOR_EACH (struct row, row, rows) {
        if (!row->stack->place)
            add_to_part(alike,
                        pool_printf(pool, "%s %s", row->call, format_place(pool, row->stack)),
                        row->stack);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, alike);
    for (GPtrArray *stacks; g_hash_table_iter_next(&each, NULL, (void **)&stacks);)
        split(pool, stacks, format_place(pool, stacks->pdata[0]), 0);
}

void distinguish_places(struct report *report)
{
    struct pool *pool = report->pool;
    GPtrArray *all = rows_of_sites(pool, report->sites);
    g_ptr_array_extend(all, rows_of_errors(pool, report->errors, false), NULL, NULL);
    pass_over_wrappers(pool, all);
    distinguish(pool, rows_of_sites(pool, report->leaks));
    distinguish(pool, rows_of_errors(pool, report->errors, true));
    distinguish(pool, rows_of_sites(pool, report->peak_holders));
}
