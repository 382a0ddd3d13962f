#include "policy/containment.h"

#include "ledger/ledger.h"
#include "policy/active_rules.h"
#include "runtime/host.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdatomic.h>

bool containment_is_on;

/* A lookup may come before the shim has started, so the first name waits here. */
static char obstacle[sizeof((struct trace_call){0}.name)];
static _Atomic bool is_stopped;
static _Atomic int steps_to_report = 2; /* the start, and the name */

static const char *name_of(enum trace_containment_kind kind)
{
    return kind == CONTAIN_EVENTS ? "events" : "buffers";
}

static void record(unsigned kinds, const char *function)
{
    struct trace_containment model = {TRACE_HEAD(TRACE_CONTAINMENT, trace_containment),
                                      .kinds = kinds, .obstacle = trace_text(function)};
    trace_intern(&model.head, sizeof model, NULL);
}

/* It is recorded even when nothing asks for containment, so that none is suggested. */
static void step_towards_report(void)
{
    if (--steps_to_report > 0)
        return;
    record(0, obstacle);
    if (containment_is_on && strcmp(obstacle, TRACE_LAYER_OBSTACLE) == 0)
        log_line("leaks are not contained: the shim runs as an OpenCL layer.");
    else if (containment_is_on)
        log_line("leaks are not contained: the program can call %s, which the shim does not wrap.",
                 obstacle);
}

void containment_start(void)
{
    unsigned kinds = settings.contain;
    for (const struct section *rule = active_rules()->first; rule; rule = rule->next) {
        for (unsigned kind = CONTAIN_EVENTS; kind <= CONTAIN_BUFFERS; kind <<= 1)
            kinds |= patterns_match(rule->values[RULE_CONTAIN], name_of(kind)) ? kind : 0;
    }
    if (kinds)
        record(kinds, NULL);
    STORE(containment_is_on, kinds != 0);
    step_towards_report();
}

bool containment_covers(enum trace_containment_kind kind, const struct device_identity *device)
{
    return (settings.contain & kind) ||
           rules_take_out(&(struct subject){.device = device}, RULE_CONTAIN, name_of(kind));
}

static void stop(const char *name)
{
    SCOPED_UNINTERRUPTED;
    if (atomic_exchange(&is_stopped, true))
        return;
    memcpy(obstacle, name, strnlen(name, sizeof obstacle - 1));
    step_towards_report();
}

void containment_note_unwrapped(const char *name)
{
    /* These pass between a loader and its drivers or layers, and take no object. */
    static const char *const harmless[] = {"clIcd", "clGetICDLoaderInfo", "clGetLayerInfo",
                                           "clInitLayer", "clDeinitLayer"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (starts_with(name, harmless[i]))
            return;
    }
    stop(name);
}

void containment_note_layer(void)
{
    stop(TRACE_LAYER_OBSTACLE);
}

bool containment_is_stopped(void)
{
    return is_stopped;
}

void containment_note_host_memory(const void *handle)
{
    /* Far below the trace's limit, so that a mere hint never leaves it incomplete. */
    const unsigned most_sites = 1000;
    static _Atomic unsigned sites;
    struct holders holders;
    if (LOAD(containment_is_on) || !ledger_holders(handle, &holders) ||
        LOAD(holders.sites[0]->references) < 2)
        return;
    trace_ref site = holders.sites[0]->head.ref;
    struct trace_contained *record = containment_find(site);
    if (!record && sites < most_sites) {
        sites++;
        record = containment_record(site);
    }
    if (record)
        ADD(record->left_alone[EXEMPT_HOST_MEMORY], 1);
}

struct trace_contained *containment_find(trace_ref site)
{
    struct trace_contained model = {TRACE_HEAD(TRACE_CONTAINED, trace_contained), .site = site};
    return trace_find(&model.head, offsetof(struct trace_contained, objects));
}

struct trace_contained *containment_record(trace_ref site)
{
    struct trace_contained model = {TRACE_HEAD(TRACE_CONTAINED, trace_contained), .site = site};
    return trace_intern(&model.head, offsetof(struct trace_contained, objects), NULL);
}
