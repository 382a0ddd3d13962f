#include "record/build_times.h"

#include "runtime/trace_writer.h"

enum {
    /* A driver that takes this long to make a kernel is compiling it, as Mali does. */
    LEAST_COMPILING_NS = 5000000
};

struct trace_build_times *build_times_of(struct origin *origin, uint64_t code_hash,
                                         const char *options)
{
    struct trace_build_times model = {TRACE_HEAD(TRACE_BUILD_TIMES, trace_build_times),
                                      .code_hash = code_hash, .stack = origin_stack(origin),
                                      .options =
                                          trace_text_of(TRACE_BUILD_TIMES, options ? options : "")};
    return trace_intern(&model.head, offsetof(struct trace_build_times, kernel), NULL);
}

void build_times_add_build(struct trace_build_times *times, uint64_t duration_ns)
{
    if (!times)
        return;
    ADD(times->builds, 1);
    ADD(times->build_ns, duration_ns);
}

void build_times_add_kernel(struct trace_build_times *times, const char *name, uint64_t duration_ns)
{
    if (times && !LOAD(times->kernel))
        STORE(times->kernel, trace_text_of(TRACE_BUILD_TIMES, name));
    if (times && duration_ns >= LEAST_COMPILING_NS)
        ADD(times->build_ns, duration_ns);
}

void build_times_add_repair(struct trace_build_times *times, uint64_t duration_ns, uint64_t fold_ns)
{
    if (!times)
        return;
    ADD(times->fold_ns, fold_ns);
    ADD(times->repair_ns, duration_ns - fold_ns);
}

void build_times_note_cached(struct trace_build_times *times)
{
    if (times)
        ADD(times->cached_builds, 1);
}

void build_times_note_uncached(struct trace_build_times *times, const char *reason)
{
    if (times)
        STORE(times->why_not_cached, trace_text_of(TRACE_BUILD_TIMES, reason));
}

void build_times_note_cache_would_serve(struct trace_build_times *times, bool would_serve)
{
    if (times)
        STORE(times->cache_would_serve, would_serve);
}
