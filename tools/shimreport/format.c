#include "shimreport/format.h"

#include "base/text.h"

#include <inttypes.h>
#include <signal.h>

const char *format_bytes(struct pool *pool, uint64_t bytes)
{
    SCOPED_TEXT(text);
    text_add_size(&text, bytes);
    return pool_string(pool, text_string(&text));
}

const char *format_duration(struct pool *pool, double seconds)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "min"},
                 {1, "s"},        {1e-3, "ms"},    {1e-6, "us"}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < units[unit].seconds * (unit < 3 ? 2 : 1))
        unit++;
    double amount = seconds / units[unit].seconds;
    return seconds <= 0 ? "0 s"
                        : pool_printf(pool, "%.*f %s", amount < 10, amount, units[unit].name);
}

const char *format_number(struct pool *pool, uint64_t number)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, number);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return pool_string(pool, text->str);
}

const char *format_count(struct pool *pool, uint64_t count, const char *one, const char *many)
{
    return pool_printf(pool, "%s %s", format_number(pool, count), count == 1 ? one : many);
}

const char *format_objects(struct pool *pool, enum trace_kind kind, uint64_t count, uint64_t bytes)
{
    const char *objects =
        format_count(pool, count, trace_kind_name(kind, 1), trace_kind_name(kind, 2));
    return bytes > 0 ? pool_printf(pool, "%s (%s)", objects, format_bytes(pool, bytes)) : objects;
}

const char *format_held(struct pool *pool, const struct site *site)
{
    if (site->objects > 0)
        return format_objects(pool, site->kind, site->objects, site->bytes);
    return pool_printf(pool, "%s %s %s", format_number(pool, site->references),
                       trace_kind_name(site->kind, 1),
                       site->references == 1 ? "reference" : "references");
}

const char *format_sizes(struct pool *pool, const uint64_t sizes[3])
{
    if (sizes[0] == TRACE_VARIOUS_SIZES)
        return "various sizes";
    g_autoptr(GString) text = g_string_new(NULL);
    size_t dimensions = 3;
    while (dimensions > 0 && sizes[dimensions - 1] == 0)
        dimensions--;
    for (size_t i = 0; i < dimensions; i++)
        g_string_append_printf(text, i > 0 ? "x%" PRIu64 : "%" PRIu64, sizes[i]);
    return dimensions > 0 ? pool_string(pool, text->str) : "any size";
}

const char *format_code(struct pool *pool, const struct error *error)
{
    return pool_printf(pool, "%s (%" PRId32 ")", error->name ? error->name : "an unknown error",
                       error->code);
}

static const char *format_signal(struct pool *pool, unsigned number)
{
#define NAMED(signal) [signal] = #signal
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS),
    };
#undef NAMED
    return number < COUNT_OF(names) && names[number] ? names[number]
                                                     : pool_printf(pool, "signal %u", number);
}

const char *format_ending(struct pool *pool, const struct process *process)
{
    if (process->state == PROCESS_RUNNING)
        return "still running";
    if (process->ending == ENDING_SIGNAL)
        return pool_printf(pool, "died by %s", format_signal(pool, process->ending_number));
    if (process->ending == ENDING_EXEC)
        return "went on as another program";
    if (process->ending == ENDING_UNKNOWN && process->state != PROCESS_EXITED)
        return "ended without running its exit handlers";
    return process->ending_number
               ? pool_printf(pool, "exited with status %u", process->ending_number)
               : "exited";
}

const char *format_influence(struct pool *pool, const struct influence *influence)
{
    if (!influence->file)
        return pool_printf(pool, "%s=%s", influence->name, influence->value);
    return pool_printf(pool, "the rule [%s] at %s:%u (%.200s)", influence->name, influence->file,
                       influence->line, influence->value);
}

const char *format_kernel_memory(struct pool *pool, const struct process *process)
{
    const struct kernel_memory *kernel = &process->kernel;
    const char *count =
        kernel->source
            ? pool_printf(pool, "Linux (%s) counts %s of GPU memory for pid %u, and the shim %s.",
                          kernel->source, format_bytes(pool, kernel->bytes), (unsigned)process->pid,
                          format_bytes(pool, process_held_bytes(process)))
            : NULL;
    if (kernel->cma_bytes == 0)
        return count;
    return pool_printf(pool, "%s%sThe machine uses %s of its %s of contiguous memory (CMA).",
                       count ? count : "", count ? " " : "",
                       format_bytes(pool, kernel->cma_used_bytes),
                       format_bytes(pool, kernel->cma_bytes));
}

const char *format_cache_advice(const struct report *report)
{
    if (report->cacheable_seconds <= 0)
        return NULL;
    return pool_printf(report->pool,
                       "Builds that the build cache can keep took %s. Set GPUSHIM_BUILD_CACHE=on "
                       "to compile each program only once.",
                       format_duration(report->pool, report->cacheable_seconds));
}
