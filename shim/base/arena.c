#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK_SIZE = 16 * 1024,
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
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(arena->problem, sizeof arena->problem, format, arguments);
    va_end(arguments);
    longjmp(*arena->escape, 1);
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->total = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > ARENA_LIMIT || arena->total > ARENA_LIMIT)
        arena_fail(arena, "it is too large to analyse");
    size = ROUND_UP(size, sizeof(uint64_t));
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < size) {
        size_t block_size = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = calloc(1, sizeof *block + block_size);
        if (!block)
            arena_fail(arena, "out of memory");
        block->next = arena->blocks;
        block->size = block_size;
        arena->blocks = block;
        arena->total += block_size;
    }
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
    struct arena_block *block = text->failed ? NULL : malloc(sizeof *block + size);
    if (block) {
        *block = (struct arena_block){arena->blocks, size, size};
        memcpy(block->bytes, text_string(text), size);
        arena->blocks = block;
        arena->total += size;
    }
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
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (!items)
        return arena_alloc(arena, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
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
