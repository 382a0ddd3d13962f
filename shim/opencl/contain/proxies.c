/*
 * Invariants:
 * - A record lasts while it has a reference, a pin or a binding.
 * - Only a record whose one pin is its mover's can leave the device. So a call that has pinned a
 *   resident record can use the driver's handle until it unpins.
 * - A pin does not keep the driver's object: another thread may release that. An inspection does.
 * - Others wait for a record that is moving, and one of them may be the driver's own thread, in a
 *   callback. So whatever waits for the driver is done in the inspection, and a use calls it off.
 * - A call that is abandoned keeps its pins. That object is then never contained, which is safe.
 * - LOCK_PROXIES is not held across a call to a driver.
 */
#include "opencl/contain/proxies.h"

#include "opencl/contain/used_queues.h"
#include "opencl/driver/devices.h"
#include "policy/budget.h"
#include "policy/containment.h"
#include "runtime/locks.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    NAP_NS = 100 * 1000,
    NAPS_WITH_A_LOCK = 10 * 1000,
};

static struct suspect *suspects;
static uint64_t growths;

static struct suspect *find_suspect(const struct trace_site *site)
{
    SCOPED_LOCK(LOCK_PROXIES);
    return TABLE_FIND(suspects, site, site);
}

struct suspect *suspect_of(struct cl_call *call, const struct trace_site *site, cl_context context)
{
    struct suspect *known = find_suspect(site);
    struct suspect *fresh = known ? NULL : malloc(sizeof *fresh);
    if (!fresh)
        return known;
    struct device device = {0};
    device_of_context(call, context, RULE_CONTAIN, &device);
    cl_ulong bytes = 0;
    if (device.id)
        DRIVER(call, clGetDeviceInfo)
    (device.id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    *fresh = (struct suspect){
        .site = site,
        .record = containment_record(site->head.ref),
        .library = call->base.binding->library,
        .kind = site->kind,
        .is_covered = containment_covers(
            site->kind == KIND_EVENT ? CONTAIN_EVENTS : CONTAIN_BUFFERS, &device.identity),
        .device_bytes = budget_lower(bytes),
    };
    SCOPED_LOCK(LOCK_PROXIES);
    known = TABLE_FIND(suspects, site, site);
    if (!known && TABLE_ADD(suspects, site, fresh))
        return fresh;
    free(fresh);
    return known;
}

struct suspect *suspect_before(uint64_t *time)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct suspect *latest = NULL;
    TABLE_FOR_EACH (suspects, suspect) {
        if (suspect->grew < *time && suspect->grew > (latest ? latest->grew : 0))
            latest = suspect;
    }
    *time = latest ? latest->grew : 0;
    return latest;
}

size_t suspect_candidates(const struct suspect *suspect)
{
    SCOPED_LOCK(LOCK_PROXIES);
    return suspect->candidates;
}

static void unlist(struct proxy *proxy)
{
    struct suspect *suspect = proxy->suspect;
    if (!proxy->older && suspect->oldest != proxy)
        return;
    *(proxy->older ? &proxy->older->newer : &suspect->oldest) = proxy->newer;
    *(proxy->newer ? &proxy->newer->older : &suspect->newest) = proxy->older;
    proxy->older = proxy->newer = NULL;
    suspect->candidates--;
}

/* Makes it the newest candidate, if it can be one. */
static void touch(struct proxy *proxy)
{
    struct suspect *suspect = proxy->suspect;
    unlist(proxy);
    proxy->was_used = true;
    if (proxy->state != PROXY_RESIDENT || proxy->is_retired || proxy->is_inspected)
        return;
    proxy->touched = suspect->made;
    proxy->older = suspect->newest;
    *(proxy->older ? &proxy->older->newer : &suspect->oldest) = proxy;
    suspect->newest = proxy;
    suspect->candidates++;
}

static void set_exemption(struct proxy *proxy, enum trace_exemption why)
{
    uint64_t *counts = proxy->suspect->record->left_alone;
    if (proxy->exemption)
        ADD(counts[proxy->exemption], -1);
    proxy->exemption = why;
    if (why)
        ADD(counts[why], 1);
}

void proxy_exempt(struct proxy *proxy, enum trace_exemption why)
{
    SCOPED_LOCK(LOCK_PROXIES);
    if (!proxy->is_retired)
        set_exemption(proxy, why);
}

void proxy_retire(struct proxy *proxy, enum trace_exemption why)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy_exempt(proxy, why);
    proxy->is_retired = true;
    unlist(proxy);
}

void *proxy_create(const struct proxy *model, bool *has_grown)
{
    struct suspect *suspect = model->suspect;
    SCOPED_LOCK(LOCK_PROXIES);
    struct proxy *proxy = malloc(sizeof *proxy);
    void *handle = proxy ? slot_take(&suspect->pool, proxy) : NULL;
    if (!handle) {
        free(proxy);
        return NULL;
    }
    *proxy = *model;
    proxy->handle = handle;
    proxy->references = 1;
    suspect->made++;
    touch(proxy);
    *has_grown = ++suspect->held > suspect->most_held;
    if (*has_grown) {
        suspect->most_held = suspect->held;
        suspect->grew = ++growths;
    }
    return handle;
}

/*
 * False if the move will never end: the mover is in the parent of this process, or needs a lock of
 * the code that this signal handler has interrupted.
 */
static bool wait_for_mover(pid_t mover, unsigned *naps)
{
    if (mover != getpid() || (locks_are_held() && ++*naps > NAPS_WITH_A_LOCK))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return true;
}

/* Returns the mover to wait for, or 0. */
static pid_t try_to_pin(const void *handle, struct lookup *found)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct slot slot = slot_read(handle);
    if (slot.references == SLOT_HAS_RECORD) {
        if (slot.record->state == PROXY_MOVING)
            return slot.record->mover;
        found->proxy = slot.record;
        found->proxy->pins++;
        touch(found->proxy);
    }
    if (slot.references != SLOT_IS_FREE)
        found->suspect = (struct suspect *)slot_pool_of(handle); /* its first member */
    return 0;
}

struct lookup proxy_pin(const void *handle)
{
    struct lookup found = {0};
    unsigned naps = 0;
    for (pid_t mover; (mover = try_to_pin(handle, &found)) && wait_for_mover(mover, &naps);)
        continue;
    return found;
}

void proxy_pin_again(struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->pins++;
    touch(proxy);
}

void proxy_free_if_unused(struct proxy *proxy)
{
    if (proxy->references > 0 || proxy->pins > 0 || proxy->bindings > 0)
        return;
    slot_write(proxy->handle, (struct slot){.references = SLOT_IS_FREE});
    released_remember(proxy->handle, proxy->suspect->site->head.ref);
    free(proxy);
}

void proxy_unpin(struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->pins--;
    proxy_free_if_unused(proxy);
}

bool proxy_may_be_on_disk(const struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    return proxy->state != PROXY_RESIDENT;
}

void proxy_count_reference(struct proxy *proxy, int change)
{
    uint32_t queues[MOST_QUEUES];
    {
        SCOPED_LOCK(LOCK_PROXIES);
        if (change > 0 || proxy->references > 0)
            proxy->references += (uint32_t)change;
        if (proxy->references > 0 || proxy->is_released)
            return;
        proxy->is_released = proxy->is_retired = true;
        proxy->suspect->held--;
        set_exemption(proxy, NOT_EXEMPT);
        unlist(proxy);
        memcpy(queues, proxy->queues, sizeof queues);
        memset(proxy->queues, 0, sizeof queues);
    }
    for (size_t i = 0; i < MOST_QUEUES; i++) {
        if (queues[i])
            used_queue_unref(queues[i]);
    }
}

void proxy_count_mapping(struct proxy *proxy, int change)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->mappings += (uint32_t)change;
}

/* Returns the reference that the buffer does not need: this one, or that of its oldest queue. */
static uint32_t put_queue_first(struct proxy *proxy, uint32_t number, uint64_t time)
{
    SCOPED_LOCK(LOCK_PROXIES);
    if (proxy->is_retired)
        return number;
    size_t place = 0;
    while (place + 1 < MOST_QUEUES && proxy->queues[place] != number)
        place++;
    uint32_t spare = proxy->queues[place];
    memmove(proxy->queues + 1, proxy->queues, place * sizeof number);
    proxy->queues[0] = number;
    proxy->last_command = MAX(proxy->last_command, time);
    return spare;
}

void proxy_note_command(struct cl_call *call, struct proxy *proxy, cl_command_queue queue)
{
    uint32_t number = used_queue_ref(call, queue);
    uint64_t time = used_queue_note_command(number);
    uint32_t spare = put_queue_first(proxy, number, time);
    if (!number || (spare && spare != number && !used_queue_has_finished(spare, time)))
        proxy_retire(proxy, EXEMPT_IN_USE);
    if (spare)
        used_queue_unref(spare);
}

bool proxy_is_idle(struct proxy *proxy, uint64_t *last_command)
{
    uint32_t queues[MOST_QUEUES];
    {
        SCOPED_LOCK(LOCK_PROXIES);
        memcpy(queues, proxy->queues, sizeof queues);
        *last_command = proxy->last_command;
    }
    for (size_t i = 0; i < MOST_QUEUES; i++) {
        if (queues[i] && !used_queue_has_finished(queues[i], *last_command))
            return false;
    }
    return true;
}

struct proxy *proxy_pin_oldest(struct suspect *suspect, uint64_t age)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct proxy *proxy = suspect->oldest;
    if (!proxy || suspect->made - proxy->touched < age)
        return NULL;
    proxy_pin_again(proxy);
    return proxy;
}

static void begin_move(struct proxy *proxy)
{
    proxy->state = PROXY_MOVING;
    proxy->mover = getpid();
    unlist(proxy);
}

static bool claim_if_unused(struct proxy *proxy, uint64_t last_command)
{
    SCOPED_LOCK(LOCK_PROXIES);
    if (proxy->is_retired || containment_is_stopped())
        return false;
    bool is_in_use = proxy->pins > 1 || proxy->last_command != last_command;
    set_exemption(proxy, proxy->mappings   ? EXEMPT_MAPPED
                         : proxy->bindings ? EXEMPT_ARGUMENT
                         : is_in_use       ? EXEMPT_IN_USE
                                           : NOT_EXEMPT);
    if (!proxy->exemption)
        begin_move(proxy);
    return !proxy->exemption;
}

bool proxy_begin_inspection(struct cl_call *call, struct proxy *proxy, uint64_t last_command)
{
    SCOPED_UNINTERRUPTED;
    if (!claim_if_unused(proxy, last_command))
        return false;
    cl_int status = proxy->suspect->kind == KIND_EVENT
                        ? DRIVER(call, clRetainEvent)(proxy->real)
                        : DRIVER(call, clRetainMemObject)(proxy->real);
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->is_inspected = status == CL_SUCCESS;
    proxy_end_move(proxy, PROXY_RESIDENT);
    proxy->was_used = false;
    return proxy->is_inspected;
}

void proxy_end_inspection(struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->is_inspected = false;
    touch(proxy);
}

bool proxy_begin_leaving(struct proxy *proxy)
{
    SCOPED_LOCK(LOCK_PROXIES);
    if (proxy->was_used || containment_is_stopped())
        return false;
    begin_move(proxy);
    return true;
}

/* Returns the mover to wait for, or 0. */
static pid_t try_to_claim(struct proxy *proxy, bool *is_claimed)
{
    SCOPED_LOCK(LOCK_PROXIES);
    if (proxy->state == PROXY_MOVING)
        return proxy->mover;
    *is_claimed = proxy->state == PROXY_ON_DISK;
    if (*is_claimed)
        begin_move(proxy);
    return 0;
}

bool proxy_claim_on_disk(struct proxy *proxy)
{
    bool is_claimed = false;
    unsigned naps = 0;
    for (pid_t mover; (mover = try_to_claim(proxy, &is_claimed)) && wait_for_mover(mover, &naps);)
        continue;
    return is_claimed;
}

void proxy_end_move(struct proxy *proxy, enum proxy_state state)
{
    SCOPED_LOCK(LOCK_PROXIES);
    proxy->state = state;
    touch(proxy);
}

void proxy_replace(struct proxy *proxy, struct slot slot)
{
    slot_write(proxy->handle, slot);
    free(proxy);
}
