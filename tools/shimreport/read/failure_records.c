/* Calls that failed, that should have failed, or that the shim could not follow. */
#include "shimreport/read/records.h"

#include "base/base.h"
#include "formats/cuda_types.h"
#include "shimreport/read/demangle.h"
#include "shimreport/read/gpu_codes.h"

#include <inttypes.h>

/* What the call was given, if the shim saw it; otherwise what the nearest binary on the stack
 * holds. */
static void find_codes(struct reader *reader, struct error *error)
{
    struct pool *pool = reader->report->pool;
    error->codes = gpu_codes_new(pool);
    struct gpu_code code;
    for (const char *fact = error->facts; fact && (fact = strstr(fact, "code=")); fact++) {
        if (gpu_code_parse(fact + strlen("code="), &code))
            g_array_append_val(error->codes, code);
    }
    for (size_t i = 0; i < error->stack->count && error->codes->len == 0; i++) {
        const char *module = error->stack->frames[i].module;
        const char *file = stacks_file_of(reader->stacks, module);
        if (file && (i == 0 || module != error->stack->frames[i - 1].module) &&
            !gpu_codes_read(file, error->codes))
            error->code_file = module;
    }
}

void read_failure(struct reader *reader, const void *raw)
{
    const struct trace_failure *record = raw;
    struct error model = {
        .api = FIELD(reader, record->call.api),
        .call = FIELD(reader, record->call.name),
        .code = record->code,
        .name = reader_text(reader, record->code_name),
        .subject = record->subject ? reader_name(reader, record->subject) : NULL,
        .detail = reader_text(reader, record->detail),
        .stack = stacks_get(reader->stacks, record->stack),
        .first_seconds = seconds_between(0, record->first_ns),
        .process = reader->process,
        .facts = reader_text(reader, record->facts),
    };
    struct error *error = MERGE(reader, errors, model, "%s %" PRId32 " %p %p", model.call,
                                model.code, (void *)model.subject, (void *)model.stack);
    int code = error_gpu_code(error);
    if (!error->codes && (code == GPU_NO_KERNEL_IMAGE || code == GPU_UNSUPPORTED_PTX))
        find_codes(reader, error);
    g_hash_table_insert(reader->errors, GUINT_TO_POINTER(record->head.ref), error);
    error->count += record->count;
    reader->process->failures += record->count;
}

void read_retry(struct reader *reader, const void *raw)
{
    const struct trace_retry *record = raw;
    struct error *error = g_hash_table_lookup(reader->errors, GUINT_TO_POINTER(record->failure));
    if (!error)
        return;
    error->retried += record->count;
    error->has_substitute |= record->is_substitute != 0;
}

/* A text of the shim's wording, with kernels' names demangled. NULL if it was merged away. */
static const char *sentence(const struct reader *reader, trace_ref ref)
{
    const char *found = reader_text(reader, ref);
    if (!found || strcmp(found, TRACE_MERGED_TEXT) == 0)
        return NULL;
    struct pool *pool = reader->report->pool;
    for (const char *at = found; (at = strstr(at, "_Z"));) {
        int length = (int)strcspn(at, " ,.");
        const char *plain = demangle(pool, pool_printf(pool, "%.*s", length, at));
        int before = (int)(at - found);
        found = pool_printf(pool, "%.*s%s%s", before, found, plain, at + length);
        at = found + before + strlen(plain);
    }
    return found;
}

void read_diagnosis(struct reader *reader, const void *raw)
{
    const struct trace_diagnosis *record = raw;
    struct pool *pool = reader->report->pool;
    struct error *error = g_hash_table_lookup(reader->errors, GUINT_TO_POINTER(record->failure));
    if (!error || error->diagnosis)
        return;
    struct diagnosed *diagnosis = POOL_NEW(pool, struct diagnosed);
    *diagnosis =
        (struct diagnosed){sentence(reader, record->cause), sentence(reader, record->advice),
                           record->lateness, pool_list(pool)};
    for (size_t i = 0; i < TRACE_MAX_CLUES && sentence(reader, record->clues[i].text); i++) {
        struct evidence *clue = POOL_NEW(pool, struct evidence);
        clue->text = sentence(reader, record->clues[i].text);
        clue->stack =
            record->clues[i].stack ? stacks_get(reader->stacks, record->clues[i].stack) : NULL;
        g_ptr_array_add(diagnosis->clues, clue);
    }
    error->diagnosis = diagnosis;
}

void read_oversize(struct reader *reader, const void *raw)
{
    const struct trace_oversize *record = raw;
    struct oversize model = {
        .kernel = reader_name(reader, record->kernel),
        .stack = stacks_get(reader->stacks, record->stack),
        .excess = sentence(reader, record->excess),
        .advice = sentence(reader, record->advice),
    };
    struct oversize *oversize = MERGE(reader, oversizes, model, "%p %p %p", (void *)model.kernel,
                                      (void *)model.stack, (void *)model.excess);
    oversize->count += record->count;
}

void read_suspect(struct reader *reader, const void *raw)
{
    const struct trace_suspect *record = raw;
    struct suspect model = {reader_name(reader, record->kernel),
                            .stack = stacks_get(reader->stacks, record->stack)};
    struct suspect *suspect = MERGE(reader, suspects, model, "%p", (void *)model.kernel);
    suspect->groups = MAX(suspect->groups, record->groups);
}

void read_unfollowed(struct reader *reader, const void *raw)
{
    const struct trace_unfollowed *record = raw;
    struct unfollowed model = {.call = FIELD(reader, record->call.name),
                               .stack = stacks_get(reader->stacks, record->stack)};
    struct unfollowed *calls =
        MERGE(reader, unfollowed, model, "%s %p", model.call, (void *)model.stack);
    calls->count += record->count;
}
