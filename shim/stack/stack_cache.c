#include "stack/stack_cache.h"

#include "base/hash.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SET_BITS = 5,
    WAYS = 4,
};

struct memory {
    struct code_cache *codes;
    struct path *sets[1 << SET_BITS][WAYS]; /* most recent first */
    struct walk walk;                       /* too large for the stack of a small thread */
};

static PER_THREAD struct memory *own;
static pthread_key_t key;
static bool has_key;

static void forget_all(void *context)
{
    struct memory *memory = context;
    for (size_t i = 0; i < COUNT_OF(memory->sets) * WAYS; i++)
        free(memory->sets[i / WAYS][i % WAYS]);
    free(memory->codes);
    free(memory);
    own = NULL;
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, forget_all) == 0;
}

static bool create_memory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    own = calloc(1, sizeof *own);
    if (own && !(own->codes = code_cache_new()))
        forget_all(own);
    if (own && has_key)
        pthread_setspecific(key, own);
    return own != NULL;
}

/* In the order of the walk, so that each word read is one that a new walk would read too. */
UNSANITIZED static bool still_holds(const struct path *path, struct registers now)
{
    if (path->sp != now.sp || path->epoch != modules_epoch)
        return false;
    for (const struct stack_read *read = path->reads; read < path->reads + path->read_count;
         read++) {
        if ((read->address ? *read->address : now.fp) != read->value)
            return false;
    }
    return true;
}

static void add_frame(struct path *path, const struct code *code)
{
    if (code->role != CODE_SHIM)
        path->frames[path->count++] = (struct path_frame){code->frame, code->role};
    if (code->role >= CODE_INTERPRETER)
        path->python_end = path->count;
}

__attribute__((noinline)) static struct path *walk_path(struct registers start, uintptr_t caller)
{
    struct walk *walk = &own->walk;
    unsigned epoch = code_cache_refresh(own->codes);
    unwind(own->codes, start, walk);
    size_t read_count = walk->read_count <= MAX_READS ? walk->read_count : 0;
    struct path *path = malloc(sizeof *path + (walk->count + 1) * sizeof *path->frames +
                               read_count * sizeof *path->reads);
    if (!path)
        return NULL;
    *path = (struct path){start.sp, read_count > 0 ? epoch : 0, .read_count = read_count};
    path->reads =
        memcpy(path->frames + walk->count + 1, walk->reads, read_count * sizeof *path->reads);
    for (size_t i = 0; i < walk->count; i++)
        add_frame(path, code_at(own->codes, walk->calls[i]));
    /* On 32-bit Arm, C code has no unwind tables unless it was built with them. */
    if (path->count == 0 && caller)
        add_frame(path, code_at(own->codes, (caller & ~(uintptr_t)1) - 1));
    return path;
}

struct path *path_here(uintptr_t caller)
{
    if (!own && !create_memory())
        return NULL;
    struct registers now = read_registers();
    struct path **set = own->sets[hash_mix(0, now.sp) >> (64 - SET_BITS)];
    size_t way = 0;
    while (way < WAYS && !(set[way] && still_holds(set[way], now)))
        way++;
    if (way == WAYS) {
        free(set[--way]);
        set[way] = walk_path(now, caller);
    }
    struct path *path = set[way];
    for (; way > 0; way--)
        set[way] = set[way - 1];
    return set[0] = path;
}
