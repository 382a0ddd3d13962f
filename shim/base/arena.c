/*
 * Blocks grow with the arena, and large ones are mapped, so that freeing gives the memory back to
 * the system whatever the host's allocator would do. A large allocation has a block to itself.
 */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    LEAST_BLOCK = 4 * 1024,
    LEAST_MAPPED = 64 * 1024,
    /* Input that needs more is hostile or runaway, and the host may be a small board. */
    ARENA_LIMIT = 64 * 1024 * 1024,
    FIRST_CAPACITY = 4,
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    _Alignas(uint64_t) char bytes[];
};

bool arena_try(struct arena *arena, void (*work)(void *context), void *context)
{
    jmp_buf escape;
    jmp_buf *outer = arena->escape;
    arena->escape = &escape;
    if (setjmp(escape) != 0) {
        arena->escape = outer;
        return false;
    }
    work(context);
    arena->escape = outer;
    return true;
}

void arena_fail(struct arena *arena, const char *format, ...)
{
    if (arena->fails_as)
        arena = arena->fails_as;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(arena->problem, sizeof arena->problem, format, arguments);
    va_end(arguments);
    longjmp(*arena->escape, 1);
}

void arena_fail_as(struct arena *arena, const struct arena *failed)
{
    arena->may_recover |= failed->may_recover;
    memmove(arena->problem, failed->problem, sizeof arena->problem);
    longjmp(*arena->escape, 1);
}

_Noreturn static void lack_memory(struct arena *arena)
{
    (arena->fails_as ? arena->fails_as : arena)->may_recover = true;
    arena_fail(arena, "out of memory");
}

static void check_limit(struct arena *arena, size_t size)
{
    size_t limit = ARENA_LIMIT + arena->allowance;
    if (size > limit || arena->total > limit)
        arena_fail(arena, "it is too large to analyse");
}

/* NULL when out of memory. One for a single allocation goes behind the block that is in use. */
static struct arena_block *add_block(struct arena *arena, size_t size, bool is_single)
{
    struct arena_block *block = size < LEAST_MAPPED
                                    ? calloc(1, sizeof *block + size)
                                    : mmap(NULL, sizeof *block + size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (size < LEAST_MAPPED ? !block : block == MAP_FAILED)
        return NULL;
    struct arena_block **link = is_single && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *block = (struct arena_block){*link, 0, size};
    *link = block;
    arena->total += size;
    return block;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->size < LEAST_MAPPED)
            free(block);
        else
            munmap(block, sizeof *block + block->size);
    }
    arena->total = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    check_limit(arena, size);
    size = ROUND_UP(size, sizeof(uint64_t));
    struct arena_block *block = arena->blocks;
    if (size >= LEAST_MAPPED)
        block = add_block(arena, size, true);
    else if (!block || block->size - block->used < size)
        block = add_block(arena, MAX(MAX(size, LEAST_BLOCK), arena->total / 4), false);
    if (!block)
        lack_memory(arena);
    block->used += size;
    return block->bytes + block->used - size;
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

const char *arena_adopt(struct arena *arena, struct text *text)
{
    size_t size = text->length + 1;
    struct arena_block *block = text->failed ? NULL : add_block(arena, size, true);
    if (block)
        memcpy(block->bytes, text_string(text), block->used = size);
    text_free(text);
    return block ? block->bytes : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);
    char *text = arena_alloc(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* The capacity is implied by the count: it doubles at each power of two. */
static bool is_full(size_t count)
{
    return count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (!items)
        return arena_alloc(arena, FIRST_CAPACITY * item_size);
    if (!is_full(count))
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}

void *arena_grow_moving(struct arena *arena, void *items, size_t count, size_t item_size)
{
    size_t size = 2 * count * item_size;
    if (!is_full(count) || size / 2 < LEAST_MAPPED)
        return arena_grow(arena, items, count, item_size);
    check_limit(arena, size);
    struct arena_block **link = &arena->blocks;
    while ((*link)->bytes != items)
        link = &(*link)->next;
    struct arena_block *block =
        mremap(*link, sizeof *block + (*link)->size, sizeof *block + size, MREMAP_MAYMOVE);
    if (block == MAP_FAILED)
        lack_memory(arena);
    arena->total += size - block->size;
    block->used = block->size = size;
    *link = block;
    return block->bytes;
}

void arena_append(struct arena *arena, struct arena_text *text, const char *data, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        text->data = memcpy(arena_alloc(arena, text->capacity), arena_string(text), text->length);
    }
    memcpy(text->data + text->length, data, length);
    text->length += length;
}
