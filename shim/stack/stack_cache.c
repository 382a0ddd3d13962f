/*
 * A program makes its GPU calls from the same places again and again, so each thread keeps the
 * stacks that it has walked. With each go the words of the stack that the walk depended on: return
 * addresses, and the frame pointers that it followed.
 *
 * Which word a walk reads next follows from the words so far. So the stacks form a trie. A search
 * starts at the first stack that was seen with this stack pointer, and compares its words. Where
 * one differs, it goes on with the stack that branches off there with that value, which holds only
 * the remaining words. Each word is read once, however many stacks there are.
 *
 * Invariants:
 * - A hit is exact. If those words are unchanged, a new walk would find the same frames.
 * - The words are compared in the order of the walk, and with the same care: a word that could be
 *   read then may be on a coroutine's stack that has since been freed.
 * - The cache is emptied when it is full, and at each modules_epoch: an unloaded library's
 *   addresses may be reused, and a forked child has another trace.
 * - A search changes nothing, and every change is uninterrupted.
 * - The cache belongs to one thread, takes no lock, and is freed when that thread ends. A signal
 *   handler that has interrupted the shim does without it.
 */
#include "stack/stack_cache.h"

#include "base/hash.h"
#include "runtime/host.h"
#include "runtime/own_memory.h"
#include "runtime/thread_state.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    ROOTS = 64,
    /* The threads share the first. Each may have the second, whatever the others have taken. */
    MOST_BYTES = 16 * 1024 * 1024,
    LEAST_BYTES_OF_A_THREAD = 128 * 1024,
};

struct word {
    struct stack_read read;
    struct node *branches; /* the stacks that first differ in this word */
};

/* Its frames and its outline follow its words. */
struct node {
    uintptr_t key; /* its value of the word where it branches off, or its stack pointer */
    struct node *siblings[2]; /* those that branch off there too, as a tree by their keys' hashes */
    struct node *older;
    struct native_stack stack;
    size_t word_count;
    struct word words[];
};

struct stack_cache {
    unsigned epoch;
    struct pc_cache *pcs;
    struct code_cache codes;
    struct last_capture last;
    struct node *roots[ROOTS];
    struct node *newest;
    struct node *unkept; /* the last walk, if its words are not all known */
    size_t bytes;
    struct walk walk; /* too large for the stack of a small thread */
};

/* Where a search has ended. */
struct search {
    struct node **link;
    struct stack_read last; /* its value is the key of the node at that link */
    size_t words_passed;
};

static PER_THREAD struct stack_cache *own;
static _Atomic size_t bytes_of_all_threads;
static pthread_key_t key;
static bool has_key;

static void forget_stacks(struct stack_cache *cache)
{
    for (struct node *older; cache->newest; cache->newest = older) {
        older = cache->newest->older;
        free(cache->newest);
    }
    memset(cache->roots, 0, sizeof cache->roots);
    bytes_of_all_threads -= cache->bytes;
    own_memory_add(-(int64_t)cache->bytes);
    cache->bytes = 0;
}

static void free_cache(void *context)
{
    SCOPED_UNINTERRUPTED;
    struct stack_cache *cache = context;
    forget_stacks(cache);
    code_cache_clear(&cache->codes);
    free(cache->unkept);
    free(cache->pcs);
    free(cache);
    own = NULL;
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, free_cache) == 0;
}

RARE static bool start_afresh(void)
{
    SCOPED_UNINTERRUPTED;
    RUN_ONCE(create_key);
    if (!own && (own = calloc(1, sizeof *own)) && has_key)
        pthread_setspecific(key, own);
    if (!own)
        return false;
    unsigned epoch = modules_epoch;
    forget_stacks(own);
    code_cache_clear(&own->codes);
    own->last.number = 0;
    free(own->pcs);
    own->pcs = pc_cache_new();
    own->epoch = own->pcs ? epoch : 0;
    return own->pcs != NULL;
}

static inline bool has_cache(void)
{
    return !thread_state.has_interrupted_shim &&
           ((own && own->epoch == modules_epoch) || start_afresh());
}

/* The link to the node with this key, or the empty one where it belongs. */
static struct node **link_to(struct node **link, uintptr_t wanted)
{
    for (uint64_t bits = hash_mix(0, wanted); *link && (*link)->key != wanted; bits <<= 1)
        link = &(*link)->siblings[bits >> 63];
    return link;
}

/* A register, a guessed frame pointer, or a word that may not be readable. It is 0 if it is not. */
static uintptr_t word_elsewhere(uintptr_t marked, const struct registers *now, struct extent in_use,
                                struct extent *readable)
{
    uintptr_t address = marked & ~READ_BY_GUESS;
    uintptr_t value = 0;
    if (address < REGISTER_COUNT)
        value = now->of[address];
    else
        stack_word(extent_holds(in_use, address) ? &in_use : readable, address, &value);
    return marked & READ_BY_GUESS ? guessed_frame(value) : value;
}

UNSANITIZED static struct search search_from(const struct registers *now)
{
    uintptr_t sp = now->of[REGISTER_SP];
    const struct extent in_use = extent_in_use(sp);
    struct extent other = {0, 0};
    struct search search = {
        link_to(&own->roots[hash_mix(0, sp) % ROOTS], sp), {REGISTER_SP, sp}, 0};
    for (struct node *node; (node = *search.link);) {
        struct word *word = node->words;
        struct word *end = word + node->word_count;
        uintptr_t value = 0;
        for (; word < end; word++) {
            uintptr_t address = word->read.address;
            value = extent_holds(in_use, address) ? *(const uintptr_t *)address
                                                  : word_elsewhere(address, now, in_use, &other);
            if (value != word->read.value)
                break;
        }
        if (word == end)
            break;
        search = (struct search){link_to(&word->branches, value),
                                 {word->read.address, value},
                                 search.words_passed + (size_t)(word - node->words) + 1};
    }
    return search;
}

static void add_frame(struct native_stack *stack, const struct pc_info *pc)
{
    if (pc->role == PC_SHIM || (pc->role == PC_FORWARDER && stack->count == 0))
        return;
    if (stack->count == 0)
        stack->caller = pc->address + 1;
    stack->frames[stack->count++] = pc->frame;
    if (stack->outline && pc->role != PC_INTERPRETER)
        stack->outline[stack->outline_count++] =
            pc->role == PC_EVALUATOR ? (struct trace_frame){.kind = FRAME_PYTHON} : pc->frame;
    if (pc->role >= PC_INTERPRETER)
        stack->python_end = stack->count;
}

static const struct pc_info *pc_of_caller(uintptr_t caller)
{
    return pc_cache_find(own->pcs, (caller & ~(uintptr_t)1) - 1);
}

/* A node for the walk, with its words from `first` on. */
static struct node *node_of(const struct walk *walk, size_t first, uintptr_t caller, size_t *size)
{
    size_t word_count = walk->read_count <= MAX_READS ? walk->read_count - first : 0;
    size_t frame_room = 1;
    size_t outline_room = 1;
    bool has_python = false;
    for (size_t i = 0; i < walk->count; i++) {
        enum pc_role role = pc_cache_find(own->pcs, walk->calls[i])->role;
        frame_room += role != PC_SHIM;
        outline_room += role != PC_SHIM && role != PC_INTERPRETER;
        has_python |= role >= PC_INTERPRETER;
    }
    size_t frames_at =
        ROUND_UP(sizeof(struct node) + word_count * sizeof(struct word), sizeof(uint64_t));
    *size = frames_at + (frame_room + (has_python ? outline_room : 0)) * sizeof(struct trace_frame);
    struct node *node = calloc(1, *size);
    if (!node)
        return NULL;
    node->word_count = word_count;
    for (size_t i = 0; i < word_count; i++)
        node->words[i].read = walk->reads[first + i];

    struct native_stack *stack = &node->stack;
    stack->frames = (void *)((char *)node + frames_at);
    stack->outline = has_python ? stack->frames + frame_room : NULL;
    for (size_t i = 0; i < walk->count; i++)
        add_frame(stack, pc_cache_find(own->pcs, walk->calls[i]));
    /* On 32-bit Arm, C code has no unwind tables unless it was built with them. */
    if (stack->count == 0 && caller)
        add_frame(stack, pc_of_caller(caller));
    return node;
}

/* How many of the walk's words the search has compared. Memory may have been unmapped meanwhile. */
static size_t words_in_common(const struct walk *walk, struct search search)
{
    size_t count = search.words_passed;
    bool agree = count > 0 && count <= MIN(walk->read_count, MAX_READS) &&
                 memcmp(&walk->reads[count - 1], &search.last, sizeof search.last) == 0;
    return agree ? count : 0;
}

RARE static struct node *walk_and_keep(const struct registers *now, uintptr_t caller)
{
    SCOPED_UNINTERRUPTED;
    if (bytes_of_all_threads > MOST_BYTES && own->bytes > LEAST_BYTES_OF_A_THREAD)
        forget_stacks(own);
    struct search search = search_from(now);
    struct walk *walk = &own->walk;
    unwind(own->pcs, *now, walk);
    size_t size;
    struct node *node = node_of(walk, words_in_common(walk, search), caller, &size);
    if (!node || walk->read_count == 0 || walk->read_count > MAX_READS || *search.link) {
        free(own->unkept);
        return own->unkept = node;
    }
    node->key = search.last.value;
    node->older = own->newest;
    own->newest = *search.link = node;
    own->bytes += size;
    bytes_of_all_threads += size;
    own_memory_add((int64_t)size);
    return node;
}

struct native_stack *native_stack_here(uintptr_t caller)
{
    if (!has_cache())
        return NULL;
    struct registers now = read_registers();
    struct node *node = *search_from(&now).link;
    if (!node)
        node = walk_and_keep(&now, caller);
    return node ? &node->stack : NULL;
}

bool native_frame_of(uintptr_t caller, struct trace_frame *frame)
{
    if (!has_cache())
        return false;
    *frame = pc_of_caller(caller)->frame;
    return true;
}

uintptr_t native_caller_beyond_forwarders(uintptr_t caller)
{
    if (!has_cache())
        return caller;
    enum pc_role role = pc_of_caller(caller)->role;
    const struct native_stack *stack =
        role == PC_SHIM || role == PC_FORWARDER ? native_stack_here(caller) : NULL;
    return stack && stack->caller ? stack->caller : caller;
}

struct code_cache *stack_cache_codes(void)
{
    return &own->codes;
}

struct last_capture *stack_cache_last(void)
{
    return has_cache() ? &own->last : NULL;
}
