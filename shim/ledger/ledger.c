/*
 * The ledger follows every reference that the program takes and gives up, and keeps each call
 * site's totals in the trace up to date. It knows no GPU API, and calls no driver.
 *
 * An object lists the sites that have references to it, oldest first. A release does not say which
 * of them it answers, so it is matched with the one whose stack is most like its own.
 *
 * Invariants:
 * - An object is in the store exactly while it has a reference.
 * - Each reference counts at one site. The object and its bytes count once, at the oldest.
 * - A release is entered before the driver sees it, since the driver may at once give the handle to
 *   another thread. The record of a last release belongs to the caller until it is completed.
 * - A shard's lock is never held while a stack is captured, which enters the dynamic linker.
 * - When memory runs out an object goes untracked, and the totals of the others stay right.
 */
#include "ledger/ledger.h"

#include "ledger/objects.h"
#include "ledger/released.h"
#include "ledger/sites.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdatomic.h>

/* ledger_await_free() and ledger_freed() come in either order. The second recycles the record. */
enum fate {
    FATE_UNKNOWN,
    FATE_UNFREED,
    FATE_FREED
};

static _Atomic int unfreed_objects;

enum family ledger_family(enum trace_kind kind)
{
    if (kind == KIND_MAPPING)
        return FAMILY_MAPPING;
    bool is_cudas =
        (kind >= KIND_DEVICE && kind <= KIND_MODULE) || (kind >= KIND_GRAPH && kind <= KIND_LINKER);
    return kind == KIND_SVM || is_cudas ? FAMILY_ALLOCATION : FAMILY_COUNTED;
}

/* After a fork the parent's sites read as zero, and its objects are not the child's to report. */
static bool is_inherited(const struct object *object)
{
    return object->references.oldest->head.type != TRACE_SITE;
}

/* Drops an object without touching its sites. */
static void forget(struct object *object)
{
    references_clear(&object->references, objects_spare_sites(object));
    objects_remove(object);
    object_recycle(object);
}

/* Inherited objects go as they are met, so that fork() need not visit them all. */
static struct object *find(enum family family, struct object_key key)
{
    struct object *object;
    while ((object = objects_find(family, key)) && is_inherited(object))
        forget(object);
    return object;
}

static struct object_key key_of(enum family family, const void *handle, const void *owner)
{
    return (struct object_key){handle, family == FAMILY_MAPPING ? owner : NULL};
}

static struct object *find_counted(const void *handle)
{
    return find(FAMILY_COUNTED, key_of(FAMILY_COUNTED, handle, NULL));
}

static void warn_out_of_memory(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        log_line("out of memory. Some objects will be missing from the trace.");
}

static bool enter(struct object *object, struct trace_site *site)
{
    if (!objects_insert(object)) {
        object_recycle(object);
        return false;
    }
    object->references = (struct references){.oldest = site, .count = 1};
    object->counted_at = site->head.ref;
    site_add_object(site, object->bytes);
    site_ref(site);
    released_forget(object->key.handle);
    return true;
}

/* Gives up the reference that a release from this stack answers, and returns its site. */
static struct trace_site *object_unref(struct object *object, trace_ref stack)
{
    struct references *references = &object->references;
    struct trace_site *oldest = references->oldest;
    struct trace_site *site = references_remove(references, stack, objects_spare_sites(object));
    site_unref(site);
    if (references->count == 0) {
        site_drop_object(site, object->bytes);
        objects_remove(object);
    } else if (references->oldest != oldest) {
        site_move_object(oldest, references->oldest, object->bytes);
        object->counted_at = references->oldest->head.ref;
    }
    return site;
}

/* Releases every reference at once. */
static void evict(struct object *object)
{
    while (object->references.count > 0)
        object_unref(object, 0);
    object_recycle(object);
}

static inline void describe(struct object *object, struct new_object made, trace_ref made_at)
{
    object->made_at = made_at;
    object->bytes = made.bytes;
    object->owner = made.owner;
    object->kind = (uint8_t)made.kind;
    object->fate = FATE_UNKNOWN;
    memset(object->referrers, 0, sizeof object->referrers);
}

static struct object_link add(struct new_object made, struct trace_site *site)
{
    enum family family = ledger_family(made.kind);
    SCOPED_QUICK_LOCK(objects_lock(made.handle));
    struct object_key key = key_of(family, made.handle, made.owner);
    struct object *stale = find(family, key);
    /* If the driver has reused the handle, the old object went by a route that we do not see. */
    if (stale && family != FAMILY_MAPPING)
        evict(stale);
    struct object *object = site->head.type == TRACE_SITE ? object_new(family, key) : NULL;
    if (object)
        describe(object, made, site->is_retain ? 0 : site->head.ref);
    if (object && enter(object, site))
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
    SCOPED_QUICK_LOCK(objects_lock(handle));
    return find(family, key_of(family, handle, NULL)) != NULL;
}

enum trace_kind ledger_kind_in(const void *handle, enum family family)
{
    SCOPED_QUICK_LOCK(objects_lock(handle));
    const struct object *object = find(family, key_of(family, handle, NULL));
    return object ? object->kind : KIND_COUNT;
}

enum trace_kind ledger_kind_of(const void *handle)
{
    return ledger_kind_in(handle, FAMILY_COUNTED);
}

struct search {
    uintptr_t address;
    enum trace_kind *found;
};

static void note_if_around(enum family family, struct object_key key, const void *context)
{
    const struct search *search = context;
    const struct object *object = find(family, key);
    bool is_linear = object && (object->kind == KIND_DEVICE || object->kind == KIND_MANAGED);
    if (is_linear && search->address - (uintptr_t)key.handle < object->bytes)
        *search->found = object->kind;
}

enum trace_kind ledger_kind_around(const void *address)
{
    enum trace_kind found = KIND_COUNT;
    objects_visit(note_if_around, &(struct search){(uintptr_t)address, &found});
    return found;
}

static bool retain_at(const void *handle, struct trace_site *site)
{
    SCOPED_QUICK_LOCK(objects_lock(handle));
    struct object *object = find_counted(handle);
    if (object)
        site_ref(references_add(&object->references, site, objects_spare_sites(object)));
    return object != NULL;
}

bool ledger_retain(struct origin *origin, const void *handle)
{
    enum trace_kind kind;
    trace_ref made_at;
    {
        SCOPED_QUICK_LOCK(objects_lock(handle));
        const struct object *object = find_counted(handle);
        if (!object)
            return false;
        kind = object->kind;
        made_at = object->made_at;
    }
    return retain_at(handle, site_of_retain(origin, kind, made_at));
}

void ledger_adopt(struct origin *origin, struct new_object met)
{
    add(met, site_of_retain(origin, met.kind, 0));
}

static trace_ref site_of_link(struct object_link link)
{
    return link.object && link.object->serial == link.serial ? link.object->counted_at : 0;
}

void ledger_note_referrer(const void *handle, struct object_link referrer)
{
    SCOPED_QUICK_LOCK(objects_lock(handle));
    struct object *object = find_counted(handle);
    if (object)
        object->referrers[site_of_link(object->referrers[0]) ? 1 : 0] = referrer;
}

/* Returns false, having done nothing, if it takes a stack to choose among references. */
static bool try_release(struct release *release, enum family family, const void *owner,
                        const trace_ref *stack)
{
    SCOPED_QUICK_LOCK(objects_lock(release->handle));
    struct object *object = find(family, key_of(family, release->handle, owner));
    if (!object)
        return true;
    if (object->references.later && !stack)
        return false;
    release->was_made_here = object->made_at != 0;
    release->site = object_unref(object, stack ? *stack : 0);
    if (object->references.count == 0) {
        release->last = object;
        /* Too many queries return devices for us to know when one is valid again. */
        if (family == FAMILY_COUNTED && object->made_at && object->kind != KIND_SUB_DEVICE)
            released_remember(release->handle, object->made_at);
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
    SCOPED_QUICK_LOCK(objects_lock(object->key.handle));
    object_recycle(object);
}

void ledger_confirm(struct release release)
{
    if (release.last)
        discard(release.last);
}

void ledger_undo(struct release release)
{
    if (release.last) {
        SCOPED_QUICK_LOCK(objects_lock(release.handle));
        enter(release.last, release.site);
    } else if (release.site) {
        retain_at(release.handle, release.site);
    }
}

static void count_unfreed(const struct object *object, int sign)
{
    ADD(object->unfreed->count, (uint64_t)sign);
    ADD(object->unfreed->bytes, (uint64_t)sign * object->bytes);
    unfreed_objects += sign;
}

bool ledger_awaits_a_free(void)
{
    return unfreed_objects > 0;
}

void ledger_await_free(struct release release)
{
    struct object *object = release.last;
    if (object->fate == FATE_UNKNOWN) {
        trace_ref oldest = site_of_link(object->referrers[0]);
        struct trace_unfreed model = {
            TRACE_HEAD(TRACE_UNFREED, trace_unfreed), .site = object->made_at,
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

static void evict_if_owned(enum family family, struct object_key key, const void *owner)
{
    struct object *object;
    while ((object = find(family, key)) && object->owner == owner)
        evict(object);
}

void ledger_release_owned(const void *owner)
{
    objects_visit(evict_if_owned, owner);
}

bool ledger_holders(const void *handle, struct holders *holders)
{
    SCOPED_QUICK_LOCK(objects_lock(handle));
    const struct object *object = find_counted(handle);
    if (object) {
        *holders = (struct holders){.made_at = object->made_at};
        references_list(&object->references, holders);
    }
    return object != NULL;
}

struct release ledger_detach(const void *handle, struct holders *holders)
{
    SCOPED_LOCK(objects_lock(handle));
    struct object *object = find_counted(handle);
    if (!object)
        return (struct release){0};
    *holders = (struct holders){.made_at = object->made_at};
    while (object->references.count > 0)
        holders_take_over(holders,
                          references_remove(&object->references, 0, objects_spare_sites(object)));
    objects_remove(object);
    return (struct release){object, .handle = handle, .was_made_here = object->made_at != 0};
}

void ledger_attach(struct new_object attached, const struct holders *holders)
{
    SCOPED_LOCK(objects_lock(attached.handle));
    struct object *stale = find_counted(attached.handle);
    if (stale)
        evict(stale);
    released_forget(attached.handle);
    struct object *object =
        object_new(FAMILY_COUNTED, key_of(FAMILY_COUNTED, attached.handle, NULL));
    if (!object)
        return;
    describe(object, attached, holders->made_at);
    object->references = (struct references){.oldest = holders->sites[0], .count = 1};
    object->counted_at = holders->sites[0]->head.ref;
    for (uint32_t i = 1; i < holders->references; i++)
        references_add(&object->references, holders_site(holders, i), objects_spare_sites(object));
    if (!objects_insert(object))
        object_recycle(object);
}
