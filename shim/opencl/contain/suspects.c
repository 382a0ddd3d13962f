/*
 * A site becomes a suspect once it holds more than a handful, and only then do its new objects get
 * proxies. Objects are contained only at the moment that their site holds more than ever before, so
 * a ring or a cache that has reached its limit is left in peace. Age is counted in the objects that
 * the site has made since, so the pace of the program makes no difference.
 */
#include "opencl/contain/suspects.h"

#include "opencl/contain/buffers.h"
#include "opencl/contain/events.h"
#include "opencl/contain/readout.h"
#include "opencl/contain/used_queues.h"
#include "opencl/emulate/user_events.h"
#include "opencl/features/capture_wait.h"
#include "policy/containment.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

/* docs/containment.md gives these numbers. */
enum {
    HANDFUL_OF_EVENTS = 4,
    HANDFUL_OF_BUFFERS = 1,
    AGE_OF_EVENTS = 64,
    AGE_OF_PROFILED_EVENTS = 256,
    AGE_OF_BUFFERS = 16,
    LEAST_AGE_OF_BUFFERS = 2,
    SHARES_OF_A_DEVICE = 4,
};

enum {
    TRIES_PER_OBJECT = 8, /* more than one, to catch up after a burst */
    MILLISECOND_NS = 1000 * 1000,
    PATIENCE_MS = 10 * 1000,
    PATIENCE_WITH_USER_EVENTS_MS = 200, /* the commands may be waiting for this very thread */
    HELD_UP_NS = 1000 * MILLISECOND_NS,
    MOST_PASSES = 20,
};

static _Atomic bool has_contained;
static _Atomic unsigned buffers_leaving;

static bool holds_many(const struct trace_site *site)
{
    return LOAD(site->references) >
           (site->kind == KIND_EVENT ? HANDFUL_OF_EVENTS : HANDFUL_OF_BUFFERS);
}

/* The site that made a new object, if it is a suspect. */
static const struct trace_site *suspect_site(const void *handle)
{
    struct holders holders;
    if (containment_is_stopped() || !ledger_holders(handle, &holders))
        return NULL;
    const struct trace_site *site = holders.sites[0];
    return holds_many(site) || containment_find(site->head.ref) ? site : NULL;
}

void suspects_note_retain(const void *handle)
{
    struct holders holders;
    if (!ledger_holders(handle, &holders) || !holders.made_at)
        return;
    for (size_t i = 0; i < MOST_HOLDERS && holders.sites[i]; i++) {
        if (holders.sites[i]->is_retain && holds_many(holders.sites[i]))
            containment_record(holders.made_at);
    }
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = MILLISECOND_NS}, NULL);
}

static void count(const struct suspect *suspect)
{
    has_contained = true;
    if (ADD(suspect->record->times, 1) > 1)
        return;
    char place[128];
    stack_describe(suspect->site->stack, place, sizeof place);
    log_line("the %s from %s at %s keep growing in number. The old ones %s.",
             trace_kind_name(suspect->kind, 2), suspect->site->call.name, place,
             suspect->kind == KIND_EVENT ? "go back to the driver" : "go to disk");
}

static bool contain_buffer(struct cl_call *call, struct proxy *proxy, uint64_t until_ns)
{
    /* Moving a buffer waits for the driver, which may be waiting for this callback. */
    if (capture_is_in_callback()) {
        proxy_exempt(proxy, EXEMPT_IN_CALLBACK);
        proxy_unpin(proxy);
        return false;
    }
    uint64_t last_command;
    bool is_idle;
    while (!(is_idle = proxy_is_idle(proxy, &last_command)) && clock_ns() < until_ns)
        pause_briefly();
    if (!is_idle)
        proxy_exempt(proxy, EXEMPT_IN_USE);
    SCOPED_UNINTERRUPTED;
    buffers_leaving++;
    bool is_contained = is_idle && buffer_contain(call, proxy, last_command);
    buffers_leaving--;
    proxy_unpin(proxy);
    return is_contained;
}

/* Returns how many it contained. One that cannot be goes to the back of the line. */
static size_t sweep(struct cl_call *call, struct suspect *suspect, uint64_t age, size_t tries,
                    uint64_t until_ns)
{
    if (suspect->library != call->base.binding->library || locks_are_held())
        return 0;
    size_t contained = 0;
    uint64_t start_ns = coarse_clock_ns();
    for (struct proxy *proxy; tries-- > 0 && (proxy = proxy_pin_oldest(suspect, age));) {
        if (suspect->kind == KIND_EVENT ? event_contain(call, proxy)
                                        : contain_buffer(call, proxy, until_ns)) {
            count(suspect);
            contained++;
        } else if (!until_ns && coarse_clock_ns() - start_ns > HELD_UP_NS) {
            break; /* the driver is held up, and each further try would wait as long */
        }
    }
    return contained;
}

/* Returns the new handle, or NULL. */
static void *adopt(struct cl_call *call, const struct proxy *model, uint64_t age)
{
    bool has_grown;
    void *handle = model->suspect->is_covered ? proxy_create(model, &has_grown) : NULL;
    if (!handle)
        return NULL;
    released_forget(handle);
    if (has_grown)
        sweep(call, model->suspect, age, TRIES_PER_OBJECT, 0);
    return handle;
}

cl_event suspects_adopt_event(struct cl_call *call, cl_event event, cl_command_queue queue)
{
    const struct trace_site *site = suspect_site(event);
    uint32_t number = site ? used_queue_ref(call, queue) : 0;
    if (!number)
        return event;
    struct queue_facts facts = used_queue_borrow(number);
    used_queue_return(number);
    struct proxy model = {
        .real = event, .suspect = suspect_of(call, site, facts.context), .queues = {number}};
    if (model.suspect && facts.is_profiling)
        model.suspect->is_profiled = true;
    uint64_t age = facts.is_profiling ? AGE_OF_PROFILED_EVENTS : AGE_OF_EVENTS;
    void *handle = model.suspect ? adopt(call, &model, age) : NULL;
    if (!handle)
        used_queue_unref(number);
    return handle ? handle : event;
}

/* Large ones must go before the device is full: it may then kill the process, and refuse nothing.
 */
static uint64_t age_of_buffers(const struct proxy *model)
{
    uint64_t share = model->suspect->device_bytes / SHARES_OF_A_DEVICE;
    return share ? MAX(MIN(share / model->size, AGE_OF_BUFFERS), LEAST_AGE_OF_BUFFERS)
                 : AGE_OF_BUFFERS;
}

cl_mem suspects_adopt_buffer(struct cl_call *call, cl_mem buffer, bool has_properties)
{
    const struct trace_site *site = suspect_site(buffer);
    if (!site)
        return buffer;
    struct proxy model = {.real = buffer};
    enum trace_exemption why = buffer_describe(call, buffer, &model);
    why = has_properties ? EXEMPT_SHARED : why;
    model.suspect = suspect_of(call, site, model.context);
    if (model.suspect && model.suspect->is_covered && why)
        ADD(model.suspect->record->left_alone[why], 1);
    void *handle = model.suspect && !why ? adopt(call, &model, age_of_buffers(&model)) : NULL;
    return handle ? handle : buffer;
}

/* A young event's times may yet be read. It is worth losing them only to free a buffer. */
static uint64_t age_in_need(const struct suspect *suspect)
{
    return suspect->is_profiled && !ledger_awaits_a_free() ? AGE_OF_PROFILED_EVENTS : 0;
}

/*
 * The site that grew last goes first, whole. Events count too, as they may keep buffers alive. Then
 * it all starts again, a few times: the driver may free memory a moment late, and another thread
 * may be making room, or may have taken it.
 */
bool suspects_make_room(struct cl_call *call, struct relief *relief)
{
    if (!relief->until_ns) {
        uint64_t patience = user_events_are_unset() ? PATIENCE_WITH_USER_EVENTS_MS : PATIENCE_MS;
        *relief = (struct relief){UINT64_MAX, .until_ns = clock_ns() + patience * MILLISECOND_NS};
    }
    for (struct suspect *suspect; (suspect = suspect_before(&relief->next));) {
        if (sweep(call, suspect, age_in_need(suspect), suspect_candidates(suspect),
                  relief->until_ns) > 0)
            return true;
    }
    if ((!has_contained && buffers_leaving == 0) || ++relief->passes == MOST_PASSES)
        return false;
    do
        pause_briefly();
    while (buffers_leaving > 0 && !capture_is_in_callback() && clock_ns() < relief->until_ns);
    relief->next = UINT64_MAX;
    return true;
}
