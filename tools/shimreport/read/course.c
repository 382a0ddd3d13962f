#include "shimreport/read/course.h"

#include "base/base.h"
#include "formats/work.h"
#include "shimreport/verdict.h"

#define FOR_EACH_RECORD(struct_name, record, trace, type) \
    for (const struct struct_name *record = NULL;         \
         ((record) = trace_following(trace, type, record));)

static const char *text(struct report *report, const struct trace *trace, trace_ref ref)
{
    /* Drivers pad their answers with spaces. */
    g_autofree char *copy = g_strdup(trace_string(trace, ref));
    return pool_string(report->pool, copy ? g_strchomp(copy) : NULL);
}

/* The entry that equals `model`, after adding one. Pooled strings are equal by their addresses. */
static const void *find_or_add(struct pool *pool, GPtrArray *list, const void *model, size_t size)
{
    FOR_EACH (const char, entry, list) {
        if (memcmp(entry, model, size) == 0)
            return entry;
    }
    void *entry = pool_keep(pool, g_memdup2(model, size), g_free);
    g_ptr_array_add(list, entry);
    return entry;
}

static const struct influence *read_influence(struct report *report, const struct trace *trace,
                                              const struct trace_influence *record)
{
    if (!record)
        return NULL;
    struct influence model;
    memset(&model, 0, sizeof model);
    model.name = text(report, trace, record->name);
    model.value = text(report, trace, record->value);
    model.file = text(report, trace, record->file);
    model.line = record->line;
    model.rule = text(report, trace, record->rule);
    return model.name && model.value
               ? find_or_add(report->pool, report->influences, &model, sizeof model)
               : NULL;
}

static void read_answer(struct report *report, const struct trace *trace,
                        const struct trace_answer *record)
{
    struct answer model;
    memset(&model, 0, sizeof model);
    model.kind = record->kind;
    model.name = text(report, trace, record->name);
    model.subject = text(report, trace, record->subject);
    model.cause =
        read_influence(report, trace, trace_record(trace, record->cause, TRACE_INFLUENCE));
    memcpy(model.told, record->told, sizeof model.told);
    memcpy(model.stated, record->stated, sizeof model.stated);
    if (record->kind < ANSWER_KINDS && (model.name || record->kind <= ANSWER_DEVICES))
        find_or_add(report->pool, report->answers, &model, sizeof model);
}

static int latest_first(const void *a, const void *b)
{
    return LARGER_FIRST((*(const struct thread_call *const *)a)->entered_ns,
                        (*(const struct thread_call *const *)b)->entered_ns);
}

static void read_threads(struct pool *pool, struct process *process, const struct trace *trace,
                         struct stacks *stacks, trace_ref exiting)
{
    uint64_t now = clock_ns();
    process->thread_calls = pool_list(pool);
    FOR_EACH_RECORD (trace_thread, record, trace, TRACE_THREAD) {
        /* Naming a stack is slow, and nothing is said of the calls of a run that ended well. */
        if (!record->call.name[0] || (process_ended_well(process)))
            continue;
        struct thread_call *call = POOL_NEW(pool, struct thread_call);
        *call = (struct thread_call){
            .call = pool_printf(pool, "%.*s", (int)sizeof record->call.name, record->call.name),
            .stack = stacks_of_frames(stacks, record->frames, record->frame_count),
            .thread = record->owner,
            .is_inside = record->is_inside != 0,
            .has_exited = record->head.ref == exiting,
            .entered_ns = record->entered_ns,
        };
        if (process->state == PROCESS_RUNNING && call->is_inside && now > record->entered_ns)
            call->seconds = (double)(now - record->entered_ns) / 1e9;
        g_ptr_array_add(process->thread_calls, call);
    }
    g_ptr_array_sort(process->thread_calls, latest_first);
}

static const char *unseen_library(struct report *report, const struct trace *trace)
{
    FOR_EACH_RECORD (trace_answer, record, trace, TRACE_ANSWER) {
        if (record->kind == ANSWER_UNSEEN_LIBRARY)
            return text(report, trace, record->name);
    }
    return NULL;
}

static const char *gap_in(const struct process *process, const struct trace *trace)
{
    if (trace->is_damaged)
        return "its trace is cut short or damaged";
    if (trace->header.flags & TRACE_MISSED_CALLS)
        return "some of its calls passed by unseen";
    if (trace->header.flags & TRACE_FULL)
        return "its trace could not grow";
    /* shimreport run records the status of its own command afterwards. */
    if ((trace->header.flags & TRACE_NO_STATUS) && process->ending == ENDING_UNKNOWN)
        return "its exit status is not known. shimreport run would record it";
    if ((trace->header.flags & TRACE_ONLY_LAYER) && process->state != PROCESS_RUNNING &&
        !(trace->header.flags & TRACE_EXITED) && process_ended_well(process))
        return "it ran no exit handlers, so the OpenCL layer could not look for other GPU "
               "libraries";
    return trace->header.flags & TRACE_MERGED ? "it reached the limit on call sites" : NULL;
}

void course_read(struct report *report, struct process *process, const struct trace *trace,
                 struct stacks *stacks)
{
    for (const enum trace_type *type = work_record_types; *type; type++) {
        FOR_EACH_RECORD (trace_record, record, trace, *type)
            process->work_signs |= work_signs_of(record);
    }
    FOR_EACH_RECORD (trace_influence, record, trace, TRACE_INFLUENCE)
        read_influence(report, trace, record);
    FOR_EACH_RECORD (trace_answer, record, trace, TRACE_ANSWER)
        read_answer(report, trace, record);

    const struct trace_ending *ending = trace_following(trace, TRACE_ENDING, NULL);
    if (ending && ending->kind <= ENDING_EXEC) {
        process->ending = ending->kind;
        process->ending_number = ending->number;
    }
    process->has_lost_records = trace->is_damaged || (trace->header.flags & TRACE_FULL);
    process->gap = gap_in(process, trace);
    const char *unseen = unseen_library(report, trace);
    if (unseen) {
        report->partial_trace = process->path;
        process->gap = pool_printf(
            report->pool, "an OpenCL layer cannot see calls to %s. LD_PRELOAD can", unseen);
    }
    read_threads(report->pool, process, trace, stacks, ending ? ending->thread : 0);
}
