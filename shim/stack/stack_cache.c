/*
 * A program makes most of its GPU calls from a few places, so each thread keeps the stacks that it
 * has walked. An entry has the stack pointer that its walk began at, and every word of the stack
 * that the walk depended on: return addresses, and the frame pointers that it followed.
 *
 * Invariants:
 * - A hit is exact. If those words are unchanged, a new walk would find the same frames.
 * - The words are compared in the order of the walk, only until one differs, and with the same
 *   care: a word that could be read then may be on a coroutine's stack that has since been freed.
 * - An entry is good for one modules_epoch, since an unloaded library's addresses may be reused.
 *   A walk whose words are not all known gets epoch 0, and so never hits.
 * - The cache belongs to one thread, takes no lock, and is freed when that thread ends. A signal
 *   handler that has interrupted the shim does without it. No entry is ever in two places.
 */
#include "stack/stack_cache.h"

#include "base/hash.h"
#include "runtime/host.h"
#include "runtime/thread_state.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SETS = 32,
    WAYS = 4,
};

struct stack_cache {
    struct pc_cache *pcs;
    struct native_stack *sets[SETS][WAYS]; /* most recent first */
    struct walk walk;                      /* too large for the stack of a small thread */
};

static PER_THREAD struct stack_cache *own;
static pthread_key_t key;
static bool has_key;

static void free_cache(void *context)
{
    SCOPED_UNINTERRUPTED;
    struct stack_cache *cache = context;
    for (size_t i = 0; i < COUNT_OF(cache->sets) * WAYS; i++)
        free(cache->sets[i / WAYS][i % WAYS]);
    free(cache->pcs);
    free(cache);
    own = NULL;
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, free_cache) == 0;
}

static bool create_cache(void)
{
    SCOPED_UNINTERRUPTED;
    RUN_ONCE(create_key);
    own = calloc(1, sizeof *own);
    if (own && !(own->pcs = pc_cache_new()))
        free_cache(own);
    if (own && has_key)
        pthread_setspecific(key, own);
    return own != NULL;
}

static bool has_cache(void)
{
    return !thread_state.has_interrupted_shim && (own || create_cache());
}

static bool still_holds(const struct native_stack *stack, const struct registers *now)
{
    if (stack->sp != now->of[REGISTER_SP] || stack->epoch != modules_epoch)
        return false;
    struct extent readable = extent_in_use(stack->sp);
    for (const struct stack_read *read = stack->reads; read < stack->reads + stack->read_count;
         read++) {
        uintptr_t value;
        if (read->address < REGISTER_COUNT)
            value = now->of[read->address];
        else if (!stack_word(&readable, read->address, &value))
            return false;
        if (value != read->value)
            return false;
    }
    return true;
}

static void add_frame(struct native_stack *stack, const struct pc_info *pc)
{
    if (pc->role != PC_SHIM)
        stack->frames[stack->count++] = (struct native_frame){pc->frame, pc->role};
    if (pc->role >= PC_INTERPRETER)
        stack->python_end = stack->count;
}

static struct native_stack *walk_stack(struct registers start, uintptr_t caller)
{
    struct walk *walk = &own->walk;
    unsigned epoch = pc_cache_refresh(own->pcs);
    unwind(own->pcs, start, walk);
    size_t read_count = walk->read_count <= MAX_READS ? walk->read_count : 0;
    struct native_stack *stack = malloc(sizeof *stack + (walk->count + 1) * sizeof *stack->frames +
                                        read_count * sizeof *stack->reads);
    if (!stack)
        return NULL;
    *stack = (struct native_stack){start.of[REGISTER_SP], read_count > 0 ? epoch : 0,
                                   .read_count = read_count};
    stack->reads =
        memcpy(stack->frames + walk->count + 1, walk->reads, read_count * sizeof *stack->reads);
    for (size_t i = 0; i < walk->count; i++)
        add_frame(stack, pc_cache_find(own->pcs, walk->calls[i]));
    /* On 32-bit Arm, C code has no unwind tables unless it was built with them. */
    if (stack->count == 0 && caller)
        add_frame(stack, pc_cache_find(own->pcs, (caller & ~(uintptr_t)1) - 1));
    return stack;
}

struct native_stack *native_stack_here(uintptr_t caller)
{
    if (!has_cache())
        return NULL;
    struct registers now = read_registers();
    struct native_stack **set = own->sets[hash_pointer((void *)now.of[REGISTER_SP]) % SETS];
    size_t way = 0;
    while (way < WAYS && !(set[way] && still_holds(set[way], &now)))
        way++;
    if (way == WAYS) {
        SCOPED_UNINTERRUPTED;
        free(set[--way]);
        set[way] = walk_stack(now, caller);
    }
    struct native_stack *stack = set[way];
    for (; way > 0; way--) {
        struct native_stack *newer = set[way - 1];
        set[way - 1] = NULL;
        PUBLISH(set[way], newer);
    }
    return set[0] = stack;
}

bool native_frame_of(uintptr_t caller, struct trace_frame *frame)
{
    if (!has_cache())
        return false;
    pc_cache_refresh(own->pcs);
    *frame = pc_cache_find(own->pcs, (caller & ~(uintptr_t)1) - 1)->frame;
    return true;
}
