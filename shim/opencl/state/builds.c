#include "opencl/state/builds.h"

#include "runtime/host.h"
#include "runtime/thread_shards.h"
#include "runtime/thread_state.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static void discard(struct build *build)
{
    decisions_free(&build->decisions);
    analyses_free(build->analyses);
    arena_free(&build->headers.arena);
    text_free(&build->kept_answers);
    free(build->devices);
    free(build->folder);
    free(build->options);
    free(build->source);
    free(build);
}

struct build *build_new(const char *source, const char *options, size_t device_count,
                        const cl_device_id *devices)
{
    struct build *build = malloc(sizeof *build);
    if (!build)
        return NULL;
    size_t count = devices ? device_count : 0;
    *build = (struct build){
        .references = 1,
        .source = source ? strdup(source) : NULL,
        .options = options ? strdup(options) : NULL,
        .devices = count > 0 ? calloc(count, sizeof(cl_device_id)) : NULL,
        .device_count = count,
    };
    if ((source && !build->source) || (options && !build->options) || (count && !build->devices)) {
        discard(build);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        build->devices[i] = devices[i];
    return build;
}

struct build *build_ref(struct build *build)
{
    build->references++;
    return build;
}

void build_unref(struct build *build)
{
    if (build && --build->references == 0)
        discard(build);
}

static uint64_t this_thread(void)
{
    return (uint64_t)getpid() << 32 | thread_number();
}

static void unlock(void *context)
{
    struct build *build = context;
    atomic_compare_exchange_strong(&build->locked_by, &(uint64_t){this_thread()}, 0);
    build_unref(build);
}

/* A holder in another process is a thread that this child did not inherit. */
static struct claim try_lock(struct build *build)
{
    SCOPED_UNINTERRUPTED;
    uint64_t self = this_thread();
    uint64_t holder = build->locked_by;
    if (holder >> 32 == self >> 32 ||
        !atomic_compare_exchange_strong(&build->locked_by, &holder, self))
        return (struct claim){0};
    return claim_begin(CLAIM_AWAITED, unlock, build_ref(build));
}

/* Not one of those in locks.h: it is held while the driver compiles, which fork() must not await.
 */
struct claim build_lock(struct build *build)
{
    for (;;) {
        struct claim claim = try_lock(build);
        if (claim.object || thread_state.has_interrupted_shim || build->locked_by == this_thread())
            return claim;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static bool is_for(const struct build *build, cl_device_id device)
{
    for (size_t i = 0; i < build->device_count; i++) {
        if (build->devices[i] == device)
            return true;
    }
    return build->device_count == 0;
}

static bool replaces(const struct build *newer, const struct build *older)
{
    for (size_t i = 0; i < older->device_count; i++) {
        if (!is_for(newer, older->devices[i]))
            return false;
    }
    return older->device_count > 0 || newer->device_count == 0;
}

struct build_set *build_set_with(const struct build_set *older, struct build *build)
{
    size_t older_count = older ? older->count : 0;
    struct build_set *set = calloc(1, sizeof *set + (older_count + 1) * sizeof(struct build *));
    if (!set)
        return NULL;
    set->references = 1;
    set->items[set->count++] = build_ref(build);
    for (size_t i = 0; i < older_count; i++) {
        if (!replaces(build, older->items[i]))
            set->items[set->count++] = build_ref(older->items[i]);
    }
    return set;
}

struct build *build_set_find(const struct build_set *set, cl_device_id device)
{
    for (size_t i = 0; set && i < set->count; i++) {
        if (is_for(set->items[i], device))
            return set->items[i];
    }
    return NULL;
}

struct build *build_set_newest(const struct build_set *set)
{
    return set ? set->items[0] : NULL;
}

struct build_set *build_set_ref(struct build_set *set)
{
    if (set)
        set->references++;
    return set;
}

void build_set_unref(struct build_set *set)
{
    if (!set || --set->references > 0)
        return;
    for (size_t i = 0; i < set->count; i++)
        build_unref(set->items[i]);
    free(set);
}

const struct binary_identity *binaries_find(const struct binaries *binaries, cl_device_id device)
{
    for (size_t i = 0; i < binaries->count; i++) {
        if (binaries->items[i].device == device)
            return &binaries->items[i];
    }
    return NULL;
}

bool binaries_put(struct binaries *binaries, struct binary_identity binary)
{
    const struct binary_identity *known = binaries_find(binaries, binary.device);
    size_t position = known ? (size_t)(known - binaries->items) : binaries->count;
    if (!known) {
        struct binary_identity *items = realloc(binaries->items, (position + 1) * sizeof *items);
        if (!items)
            return false;
        *binaries = (struct binaries){items, position + 1};
    }
    binaries->items[position] = binary;
    return true;
}
