#include "shimreport/read/stacks.h"

#include "base/files.h"
#include "base/hash.h"
#include "shimreport/lead.h"
#include "shimreport/read/binary.h"
#include "shimreport/read/spans.h"

#include <inttypes.h>

struct stacks {
    struct report *report;
    const char *sysroot;
    GHashTable *binaries; /* by path and identity; the value may be NULL */
    GHashTable *files;    /* by module */
    GHashTable *interned;

    const struct trace *trace;
    GHashTable *by_ref;
    GHashTable *by_frame; /* a trace_frame, to a GArray of frames */
    GArray *perf_map;     /* NULL until needed */
};

/* With a line, two addresses are one place. Strings are compared by address, as they are pooled. */
static uint64_t position_of(const struct frame *frame)
{
    return frame->line ? frame->line : frame->address;
}

static guint hash_stack(const void *key)
{
    const struct stack *stack = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->count; i++)
        hash = hash_mix(hash_mix(hash, (uintptr_t)stack->frames[i].file),
                        position_of(&stack->frames[i]));
    return (guint)hash;
}

static gboolean stacks_equal(const void *first, const void *second)
{
    const struct stack *a = first;
    const struct stack *b = second;
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        const struct frame *x = &a->frames[i];
        const struct frame *y = &b->frames[i];
        if (x->function != y->function || x->file != y->file || x->module != y->module ||
            position_of(x) != position_of(y))
            return FALSE;
    }
    return a->count == b->count;
}

static guint hash_frame(const void *frame)
{
    return (guint)hash_bytes(0, frame, sizeof(struct trace_frame));
}

static gboolean frames_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct trace_frame)) == 0;
}

static GHashTable *keep_table(struct stacks *stacks, GHashTable *table)
{
    return pool_keep(stacks->report->pool, table, (GDestroyNotify)g_hash_table_unref);
}

struct stacks *stacks_new(struct report *report, const char *sysroot)
{
    struct stacks *stacks = POOL_NEW(report->pool, struct stacks);
    stacks->report = report;
    stacks->sysroot = sysroot;
    stacks->binaries = pool_table(report->pool);
    stacks->files = pool_table(report->pool);
    stacks->interned =
        keep_table(stacks, g_hash_table_new_full(hash_stack, stacks_equal, g_free, NULL));
    return stacks;
}

void stacks_begin_trace(struct stacks *stacks, const struct trace *trace)
{
    stacks->trace = trace;
    stacks->by_ref = keep_table(stacks, g_hash_table_new(NULL, NULL));
    stacks->by_frame = keep_table(stacks, g_hash_table_new_full(hash_frame, frames_equal, NULL,
                                                                (GDestroyNotify)g_array_unref));
    stacks->perf_map = NULL;
}

static struct binary *binary_of(struct stacks *stacks, const char *path,
                                const struct trace_module *module)
{
    size_t identity = offsetof(struct trace_module, build_id_size);
    const char *key =
        pool_printf(stacks->report->pool, "%s %" PRIx64, path,
                    hash_bytes(0, (const char *)module + identity, sizeof *module - identity));
    if (!g_hash_table_contains(stacks->binaries, key))
        g_hash_table_insert(stacks->binaries, (char *)key,
                            binary_open(stacks->report, stacks->sysroot, path, module));
    return g_hash_table_lookup(stacks->binaries, key);
}

/* A map from before the first GPU call was left by an earlier process with the same pid. */
static bool read_perf_map(const struct stacks *stacks, const char *folder, struct text *map)
{
    g_autofree char *path =
        g_strdup_printf("%s/perf-%" PRIu32 ".map", folder, stacks->trace->header.pid);
    struct stat status;
    text_truncate(map, 0);
    return file_read(path, map, &status) &&
           (uint64_t)status.st_mtime + 2 >= stacks->trace->header.started_unix_s;
}

static GArray *load_perf_map(const struct stacks *stacks)
{
    struct pool *pool = stacks->report->pool;
    GArray *spans = spans_new(pool);
    g_autofree char *beside = g_path_get_dirname(stacks->trace->path);
    g_autofree char *usual = g_strconcat(stacks->sysroot ? stacks->sysroot : "", "/tmp", NULL);
    SCOPED_TEXT(map);
    if (!read_perf_map(stacks, beside, &map) && !read_perf_map(stacks, usual, &map))
        return spans;
    g_auto(GStrv) lines = g_strsplit(text_string(&map), "\n", 0);
    for (char **line = lines; *line; line++) {
        char *rest;
        uint64_t start = g_ascii_strtoull(*line, &rest, 16);
        uint64_t size = g_ascii_strtoull(rest, &rest, 16);
        spans_add(spans, start, start + size, pool_string(pool, g_strstrip(rest)));
    }
    spans_sort(spans);
    return spans;
}

static const char *name_generated(struct stacks *stacks, uint64_t address)
{
    if (!stacks->perf_map)
        stacks->perf_map = load_perf_map(stacks);
    if (stacks->perf_map->len == 0)
        report_warn(stacks->report,
                    "Frames in generated code have no names without a perf map. For Mono, set "
                    "MONO_ENV_OPTIONS=--jitmap and MONO_DEBUG=disable_omit_fp. For Java, add "
                    "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
                    "-XX:+PreserveFramePointer.");
    return spans_find(stacks->perf_map, address);
}

static GArray *describe(struct stacks *stacks, const struct trace_frame *raw)
{
    struct pool *pool = stacks->report->pool;
    const struct trace *trace = stacks->trace;
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    const struct trace_module *module = trace_record(trace, raw->owner, TRACE_MODULE);
    const char *path = module ? trace_string(trace, module->path) : NULL;
    struct binary *binary = path ? binary_of(stacks, path, module) : NULL;
    struct frame frame = {FRAME_NATIVE, .module = pool_string(pool, path),
                          .address = raw->position};
    if (raw->kind == FRAME_PYTHON)
        frame = (struct frame){
            FRAME_PYTHON, pool_string(pool, trace_second_string(trace, raw->owner)),
            pool_string(pool, trace_string(trace, raw->owner)), .line = (unsigned)raw->position};
    if (raw->kind == FRAME_GENERATED)
        frame = (struct frame){FRAME_GENERATED, name_generated(stacks, raw->position),
                               .address = raw->position};
    if (binary && raw->kind == FRAME_NATIVE) {
        g_hash_table_insert(stacks->files, (char *)frame.module, (char *)binary_path(binary));
        binary_describe(binary, frame, frames);
    } else {
        g_array_append_val(frames, frame);
    }
    for (guint i = 0; i < frames->len; i++) {
        struct frame *each = &g_array_index(frames, struct frame, i);
        each->owner = frame_ownership(each);
    }
    return frames;
}

const struct stack *stacks_of_frames(struct stacks *stacks, const struct trace_frame *raw,
                                     size_t count)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    for (size_t i = 0; i < MIN(count, TRACE_MAX_FRAMES); i++) {
        GArray *known = g_hash_table_lookup(stacks->by_frame, &raw[i]);
        if (!known) {
            known = describe(stacks, &raw[i]);
            g_hash_table_insert(stacks->by_frame, (void *)&raw[i], known);
        }
        g_array_append_vals(frames, known->data, known->len);
    }
    struct stack *stack = g_malloc(sizeof *stack + frames->len * sizeof(struct frame));
    *stack = (struct stack){.count = frames->len};
    for (size_t i = 0; i < stack->count; i++)
        stack->frames[i] = g_array_index(frames, struct frame, i);
    stack->lead = stack_choose_lead(stack, 0);
    const struct stack *known = g_hash_table_lookup(stacks->interned, stack);
    if (known)
        g_free(stack);
    else
        g_hash_table_add(stacks->interned, stack);
    return known ? known : stack;
}

const struct stack *stacks_get(struct stacks *stacks, trace_ref ref)
{
    const struct stack *stack = g_hash_table_lookup(stacks->by_ref, GUINT_TO_POINTER(ref));
    if (!stack) {
        const struct trace_stack *record = trace_record(stacks->trace, ref, TRACE_STACK);
        size_t count = record ? (record->head.size - sizeof *record) / sizeof *record->frames : 0;
        stack = stacks_of_frames(stacks, record ? record->frames : NULL, count);
        g_hash_table_insert(stacks->by_ref, GUINT_TO_POINTER(ref), (void *)stack);
    }
    return stack;
}

const char *stacks_file_of(const struct stacks *stacks, const char *module)
{
    return module ? g_hash_table_lookup(stacks->files, module) : NULL;
}
