#include "shimreport/analyse/containment.h"

#include "base/base.h"
#include "shimreport/analyse/finders.h"
#include "shimreport/format.h"

static const struct {
    const char *id;
    const char *words;
} exemptions[] = {
#define X(constant, id, words) [EXEMPT_##constant] = {id, words},
    TRACE_EXEMPTIONS(X)
#undef X
};

const char *exemption_id(enum trace_exemption why)
{
    return exemptions[why].id;
}

/* The shim cannot follow an object that it left alone from the start, which may be gone by now. */
static uint64_t still_left_alone(const struct site *site, enum trace_exemption why)
{
    bool is_leak = site->growth == GROWTH_STEADY || site->contained.times > 0;
    return is_leak ? MIN(site->contained.left_alone[why], site->objects) : 0;
}

bool site_met_containment(const struct site *site)
{
    for (enum trace_exemption why = NOT_EXEMPT + 1; why < EXEMPTION_COUNT; why++) {
        if (still_left_alone(site, why) > 0)
            return true;
    }
    return site->contained.times > 0;
}

unsigned site_containment_kind(const struct site *site)
{
    if (strcmp(site->api, "opencl") != 0)
        return 0;
    bool is_memory = site->kind == KIND_BUFFER || site->kind == KIND_IMAGE ||
                     site->kind == KIND_PIPE || site->kind == KIND_SVM;
    return site->kind == KIND_EVENT ? CONTAIN_EVENTS : is_memory ? CONTAIN_BUFFERS : 0;
}

const char *site_why_not_containable(const struct site *site)
{
    static const char *const plain[] = {"clCreateBuffer", "clCreateBufferWithProperties",
                                        "clRetainMemObject", NULL};
    if (site->kind == KIND_EVENT)
        return starts_with(site->call, "clCreate") ||
                       strcmp(site->call, "clEnqueueCommandBufferKHR") == 0
                   ? "only the events of single commands are contained"
                   : NULL;
    if (site->kind != KIND_BUFFER)
        return "only buffers are moved";
    return g_strv_contains(plain, site->call) ? NULL
                                              : "they share their memory with something else";
}

static void cite_site(struct report *report, struct finding *finding, const struct site *site)
{
    struct pool *pool = report->pool;
    const struct contained *contained = &site->contained;
    if (contained->times > 0 && contained->objects == 0)
        finding_cite(report, finding, site->stack,
                     pool_printf(pool, "%s from %s %s contained, and none is now",
                                 format_objects(pool, site->kind, contained->times, 0), site->call,
                                 contained->times == 1 ? "was" : "were"));
    if (contained->objects > 0)
        finding_cite(
            report, finding, site->stack,
            pool_printf(pool, "%s from %s %s %s now",
                        format_objects(pool, site->kind, contained->objects, contained->bytes),
                        site->call, contained->objects == 1 ? "is" : "are",
                        site->kind == KIND_EVENT ? "back with the driver" : "on disk"));
    for (enum trace_exemption why = NOT_EXEMPT + 1; why < EXEMPTION_COUNT; why++) {
        uint64_t count = still_left_alone(site, why);
        if (count > 0)
            finding_cite(report, finding, site->stack,
                         pool_printf(pool, "Left alone, as %s: %s from %s", exemptions[why].words,
                                     format_objects(pool, site->kind, count, 0), site->call));
    }
}

static const char *title_of(struct report *report)
{
    struct pool *pool = report->pool;
    uint64_t times[KIND_COUNT] = {0};
    uint64_t late_uses = 0;
    FOR_EACH (struct site, site, report->sites) {
        times[site->kind] += site->contained.times;
        late_uses += site->contained.late_uses;
    }
    if (times[KIND_EVENT] + times[KIND_BUFFER] == 0)
        return "Containment is on, but could not contain these leaks";
    const char *events =
        times[KIND_EVENT] ? format_objects(pool, KIND_EVENT, times[KIND_EVENT], 0) : "";
    const char *buffers =
        times[KIND_BUFFER] ? format_objects(pool, KIND_BUFFER, times[KIND_BUFFER], 0) : "";
    return pool_printf(pool, "The shim contained %s%s%s, and served %s", events,
                       *events && *buffers ? " and " : "", buffers,
                       format_count(pool, late_uses, "late use", "late uses"));
}

static bool is_a_layer(const struct report *report)
{
    return strcmp(report->containment_obstacle, TRACE_LAYER_OBSTACLE) == 0;
}

const char *containment_why_off(const struct report *report)
{
    return is_a_layer(report)
               ? "the shim runs as an OpenCL layer"
               : pool_printf(report->pool, "the program can call %s, which the shim does not wrap",
                             report->containment_obstacle);
}

static void find_obstacle(struct report *report)
{
    if (!report->containment_obstacle)
        return;
    const char *advice =
        is_a_layer(report)
            ? "A layer cannot see every function that could be given a contained object. Use "
              "LD_PRELOAD, and take the shim out of OPENCL_LAYERS."
            : "That function could be given a contained object, which the driver does not know. "
              "shimreport watch --until can restart the program in time instead.";
    finding_add(report, "containment-off", SEVERITY_WASTE,
                pool_printf(report->pool, "Containment is off: %s", containment_why_off(report)),
                advice);
}

void find_containment(struct report *report)
{
    if (!report->containment)
        return;
    find_obstacle(report);
    struct finding *finding = NULL;
    FOR_EACH (struct site, site, report->sites) {
        bool is_asked_for =
            site->growth == GROWTH_STEADY && (site_containment_kind(site) & report->containment);
        const char *why_not = is_asked_for ? site_why_not_containable(site) : NULL;
        if (!why_not && !site_met_containment(site))
            continue;
        if (!finding)
            finding = finding_add(report, "contained-leak", SEVERITY_NOTE, title_of(report),
                                  "Keep the shim loaded. The program still leaks, and what is left "
                                  "alone still takes room on the device.");
        cite_site(report, finding, site);
        if (why_not)
            finding_cite(report, finding, site->stack,
                         pool_printf(report->pool, "Left alone, as %s: %s from %s", why_not,
                                     format_held(report->pool, site), site->call));
    }
}
