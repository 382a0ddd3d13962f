/* Leaks of events or buffers that keep growing, or that have filled the device. */
#include "formats/opencl_types.h"
#include "shimreport/analyse/containment.h"
#include "shimreport/suggest/suggestion.h"

static bool has_run_out(const struct report *report)
{
    FOR_EACH (struct error, error, report->errors) {
        if (strcmp(error->api, "opencl") == 0 && error->code == CL_MEM_OBJECT_ALLOCATION_FAILURE &&
            !error->is_recovered)
            return true;
    }
    return false;
}

/* A few large buffers can fill a device before they look like a trend. */
static bool would_gain(const struct report *report, const struct site *leak)
{
    if (!site_containment_kind(leak) || site_why_not_containable(leak) || leak->is_opencv_pool ||
        (site_containment_kind(leak) & report->containment))
        return false;
    return leak->growth == GROWTH_STEADY ||
           (leak->objects > 1 && leak->bytes > report_device_bytes(report) / 2 &&
            has_run_out(report));
}

static const char *why_in_vain(struct report *report, const struct site *leak)
{
    if (report->containment_obstacle)
        return containment_why_off(report);
    return leak->contained.left_alone[EXEMPT_HOST_MEMORY] > leak->made / 2
               ? "they are over host memory"
               : NULL;
}

/* The trace does not say which buffers these belong to. */
static const char *with_doubts(struct report *report, const char *reason)
{
    const char *doubt = report_site_of(report, "clCreateSubBuffer")
                            ? "makes sub-buffers, and the parent of one"
                            : NULL;
    FOR_EACH (const struct site, leak, report->leaks) {
        if (leak->growth == GROWTH_STEADY && leak->kind == KIND_MAPPING)
            doubt = "leaks mappings, and a buffer that is mapped";
        else if (leak->growth == GROWTH_STEADY && leak->kind == KIND_KERNEL)
            doubt = "leaks kernels, and a buffer that is the argument of one";
    }
    return doubt ? pool_printf(report->pool,
                               "%s This may not help: the program also %s stays on the device.",
                               reason, doubt)
                 : reason;
}

void suggest_contain(struct suggestions *suggestions)
{
    static const struct {
        const char *item, *name, *reason;
    } offers[] = {
        [CONTAIN_EVENTS] = {"events", "contain the leak of events",
                            "The program keeps more and more events. With this, old ones that have "
                            "finished go back to the driver. It can still use them, but not read "
                            "their profiling times."},
        [CONTAIN_BUFFERS] =
            {"buffers", "contain the leak of buffers",
             "The program keeps more and more buffers. With this, those that it has "
             "not used for long go to disk, and come back if it uses them. "
             "GPUSHIM_CONTAIN_SIZE limits the room that they take."},
    };
    struct report *report = suggestions->report;
    FOR_EACH (struct site, leak, report->leaks) {
        if (!would_gain(report, leak))
            continue;
        unsigned kind = site_containment_kind(leak);
        struct suggestion model = {offers[kind].name, .reason = offers[kind].reason};
        const char *why_not = why_in_vain(report, leak);
        if (why_not)
            model = (struct suggestion){
                pool_printf(report->pool, "a leak of %s", offers[kind].item),
                .reason = pool_printf(report->pool, "A leak of %s cannot be contained: %s.",
                                      offers[kind].item, why_not)};
        else if (kind == CONTAIN_BUFFERS)
            model.reason = with_doubts(report, model.reason);
        struct suggestion *rule = suggestion_add(suggestions, model);
        if (!why_not)
            suggestion_set(suggestions, rule, RULE_CONTAIN, offers[kind].item);
    }
}
