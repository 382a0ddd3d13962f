#include "ledger/ledger.h"

#include "base/hash.h"
#include "base/table.h"
#include "ledger/released.h"
#include "ledger/sites.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    OBJECTS_PER_BLOCK = 64
};

/* The references that one site has to one object. */
struct hold {
    struct hold *next;
    struct trace_site *site;
    size_t count;
};

enum fate {
    FATE_UNKNOWN,
    FATE_UNFREED,
    FATE_FREED
};

/* Never returned to malloc, so that a stale link can be read safely. */
struct object {
    struct table_entry entry;
    struct hold oldest; /* the object and its bytes count at this one's site */
    struct trace_site *made_at;
    uint64_t bytes;
    union {
        const void *owner;             /* while held */
        struct trace_unfreed *unfreed; /* while the driver has yet to free it */
    };
    struct object_link referrers[2]; /* the oldest and the newest */
    _Atomic uint32_t serial;         /* changes when the program lets go of it */
    _Atomic trace_ref counted_at;    /* for readers of links, who do not hold its lock */
    uint8_t family;
    uint8_t kind;
    _Atomic uint8_t fate;
};

static struct shard {
    _Alignas(64) struct table held;
    struct table_entry *spare;
} shards[OBJECT_SHARDS];

static size_t shard_of(const void *handle)
{
    return (hash_pointer(handle) >> 40) % OBJECT_SHARDS;
}

#define HOLD_SHARD(shard, handle)                          \
    struct shard *const shard = &shards[shard_of(handle)]; \
    SCOPED_LOCK(LOCK_OBJECTS + (shard - shards))

enum family ledger_family(enum trace_kind kind)
{
    if (kind == KIND_MAPPING)
        return FAMILY_MAPPING;
    return kind == KIND_SVM || kind >= KIND_DEVICE ? FAMILY_ALLOCATION : FAMILY_COUNTED;
}

/* After a fork the parent's sites read as zero, and its objects are not the child's to report. */
static bool is_inherited(const struct object *object)
{
    return object->oldest.site->head.type != TRACE_SITE;
}

static struct object *find(struct shard *shard, const void *handle, enum family family,
                           const void *owner)
{
    struct table_entry *entry = table_find(&shard->held, handle);
    for (; entry; entry = table_find_next(entry)) {
        struct object *object = (struct object *)entry;
        if (object->family == family && (family != FAMILY_MAPPING || object->owner == owner) &&
            !is_inherited(object))
            return object;
    }
    return NULL;
}

static void recycle(struct shard *shard, struct object *object)
{
    object->entry.next = shard->spare;
    shard->spare = &object->entry;
}

static struct object *allocate(struct shard *shard)
{
    struct object *block = shard->spare ? NULL : calloc(OBJECTS_PER_BLOCK, sizeof *block);
    for (size_t i = 0; block && i < OBJECTS_PER_BLOCK; i++)
        recycle(shard, &block[i]);
    struct object *object = (struct object *)shard->spare;
    if (object)
        shard->spare = object->entry.next;
    return object;
}

static void warn_out_of_memory(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        log_line("out of memory. Some objects will be missing from the trace.");
}

static bool enter(struct shard *shard, struct object *object, struct trace_site *site)
{
    if (!table_insert(&shard->held, &object->entry)) {
        recycle(shard, object);
        return false;
    }
    object->oldest = (struct hold){.site = site, .count = 1};
    atomic_store_explicit(&object->counted_at, site->head.ref, memory_order_relaxed);
    site_add_reference(site);
    site_add_object(site, object->bytes);
    released_forget(object->entry.key);
    return true;
}

static void drop_reference(struct shard *shard, struct object *object, struct hold *hold)
{
    site_drop_reference(hold->site);
    if (--hold->count > 0)
        return;
    struct hold *previous = &object->oldest;
    if (hold == previous && !hold->next) {
        site_drop_object(hold->site, object->bytes);
        table_remove(&shard->held, &object->entry);
        atomic_store_explicit(&object->serial, object->serial + 1, memory_order_relaxed);
    } else if (hold == previous) {
        struct hold *heir = hold->next;
        site_move_object(hold->site, heir->site, object->bytes);
        object->counted_at = heir->site->head.ref;
        *hold = *heir;
        free(heir);
    } else {
        while (previous->next != hold)
            previous = previous->next;
        previous->next = hold->next;
        free(hold);
    }
}

/* The driver has reused the handle, so the old object went by a route that we do not see. */
static void evict(struct shard *shard, struct object *stale)
{
    while (stale->oldest.count > 0)
        drop_reference(shard, stale, &stale->oldest);
    recycle(shard, stale);
}

static struct object_link add(struct new_object made, struct trace_site *site)
{
    enum family family = ledger_family(made.kind);
    HOLD_SHARD(shard, made.handle);
    struct object *stale = family == FAMILY_MAPPING ? NULL : find(shard, made.handle, family, NULL);
    if (stale)
        evict(shard, stale);
    struct object *object = site->head.type == TRACE_SITE ? allocate(shard) : NULL;
    if (object) {
        object->entry.key = made.handle;
        object->made_at = site->is_retain ? NULL : site;
        object->bytes = made.bytes;
        object->owner = made.owner;
        object->family = (uint8_t)family;
        object->kind = (uint8_t)made.kind;
        atomic_store_explicit(&object->fate, FATE_UNKNOWN, memory_order_relaxed);
        memset(object->referrers, 0, sizeof object->referrers);
    }
    if (object && enter(shard, object, site))
        return (struct object_link){object, object->serial};
    warn_out_of_memory();
    released_forget(made.handle);
    return (struct object_link){0};
}

struct object_link ledger_add(struct origin *origin, struct new_object made)
{
    return add(made, site_of_creation(origin, made.kind, made.device));
}

bool ledger_holds(const void *handle, enum family family)
{
    HOLD_SHARD(shard, handle);
    return find(shard, handle, family, NULL) != NULL;
}

enum trace_kind ledger_kind_of(const void *handle)
{
    HOLD_SHARD(shard, handle);
    const struct object *object = find(shard, handle, FAMILY_COUNTED, NULL);
    return object ? object->kind : KIND_COUNT;
}

static void add_reference(struct object *object, struct trace_site *site)
{
    struct hold *hold = &object->oldest;
    while (hold->site != site && hold->next)
        hold = hold->next;
    if (hold->site != site) {
        struct hold *added = site->head.type == TRACE_SITE ? calloc(1, sizeof *added) : NULL;
        if (added) { /* otherwise the reference counts at another site, and totals stay right */
            added->site = site;
            hold = hold->next = added;
        }
    }
    hold->count++;
    site_add_reference(hold->site);
}

static bool retain_at(const void *handle, struct trace_site *site)
{
    HOLD_SHARD(shard, handle);
    struct object *object = find(shard, handle, FAMILY_COUNTED, NULL);
    if (object)
        add_reference(object, site);
    return object != NULL;
}

bool ledger_retain(struct origin *origin, const void *handle)
{
    enum trace_kind kind;
    const struct trace_site *made_at;
    {
        HOLD_SHARD(shard, handle);
        const struct object *object = find(shard, handle, FAMILY_COUNTED, NULL);
        if (!object)
            return false;
        kind = object->kind;
        made_at = object->made_at;
    }
    return retain_at(handle, site_of_retain(origin, kind, made_at));
}

void ledger_adopt(struct origin *origin, struct new_object met)
{
    add(met, site_of_retain(origin, met.kind, NULL));
}

static trace_ref site_of_link(struct object_link link)
{
    return link.object && link.object->serial == link.serial ? link.object->counted_at : 0;
}

void ledger_note_referrer(const void *handle, struct object_link referrer)
{
    HOLD_SHARD(shard, handle);
    struct object *object = find(shard, handle, FAMILY_COUNTED, NULL);
    if (object)
        object->referrers[site_of_link(object->referrers[0]) ? 1 : 0] = referrer;
}

/* A release most likely answers the retain that is nearest to it in the call tree. */
static struct hold *best_match(struct object *object, trace_ref stack)
{
    struct hold *best = &object->oldest;
    size_t best_depth = 0;
    for (struct hold *hold = best; hold && object->oldest.next; hold = hold->next) {
        size_t depth = stacks_shared_depth(hold->site->stack, stack);
        if (depth > best_depth) {
            best = hold;
            best_depth = depth;
        }
    }
    return best;
}

/* Returns false, having done nothing, if it takes a stack to choose among references. */
static bool try_release(struct release *release, enum family family, const void *owner,
                        const trace_ref *stack)
{
    HOLD_SHARD(shard, release->handle);
    struct object *object = find(shard, release->handle, family, owner);
    if (!object)
        return true;
    if (object->oldest.next && !stack)
        return false;
    struct hold *hold = best_match(object, stack ? *stack : 0);
    release->site = hold->site;
    release->was_made_here = object->made_at != NULL;
    drop_reference(shard, object, hold);
    if (object->oldest.count == 0) {
        release->last = object;
        /* Too many queries return devices for us to know when one is valid again. */
        if (family == FAMILY_COUNTED && object->made_at && object->kind != KIND_SUB_DEVICE)
            released_remember(release->handle, object->made_at->head.ref);
    }
    return true;
}

struct release ledger_release(struct origin *origin, const void *handle, enum family family,
                              const void *owner)
{
    struct release release = {.handle = handle};
    if (!try_release(&release, family, owner, NULL)) {
        trace_ref stack = origin_stack(origin);
        try_release(&release, family, owner, &stack);
    }
    return release;
}

static void discard(struct object *object)
{
    HOLD_SHARD(shard, object->entry.key);
    recycle(shard, object);
}

void ledger_confirm(struct release release)
{
    if (release.last)
        discard(release.last);
}

void ledger_undo(struct release release)
{
    if (release.last) {
        HOLD_SHARD(shard, release.handle);
        enter(shard, release.last, release.site);
    } else if (release.site) {
        retain_at(release.handle, release.site);
    }
}

static void count_unfreed(const struct object *object, int sign)
{
    ADD(object->unfreed->count, (uint64_t)sign);
    ADD(object->unfreed->bytes, (uint64_t)sign * object->bytes);
}

void ledger_await_free(struct release release)
{
    struct object *object = release.last;
    if (object->fate == FATE_UNKNOWN) {
        trace_ref oldest = site_of_link(object->referrers[0]);
        struct trace_unfreed model = {
            TRACE_HEAD(TRACE_UNFREED, trace_unfreed), .site = object->made_at->head.ref,
            .holder = oldest ? oldest : site_of_link(object->referrers[1])};
        object->unfreed = trace_intern(&model.head, offsetof(struct trace_unfreed, count), NULL);
        count_unfreed(object, 1);
        if (atomic_exchange(&object->fate, FATE_UNFREED) == FATE_UNKNOWN)
            return;
        count_unfreed(object, -1);
    }
    discard(object);
}

void ledger_freed(struct object *object)
{
    if (atomic_exchange(&object->fate, FATE_FREED) == FATE_UNFREED) {
        count_unfreed(object, -1);
        discard(object);
    }
}

static void evict_if_owned(struct table_entry *entry, void *owner)
{
    struct object *object = (struct object *)entry;
    if (object->owner == owner && !is_inherited(object))
        evict(&shards[shard_of(entry->key)], object);
}

void ledger_release_owned(const void *owner)
{
    for (size_t i = 0; i < OBJECT_SHARDS; i++) {
        SCOPED_LOCK(LOCK_OBJECTS + i);
        table_visit(&shards[i].held, evict_if_owned, (void *)owner);
    }
}
