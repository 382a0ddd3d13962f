/*
 * Memory for a computation that either finishes or is abandoned whole, such as parsing. Running out
 * of memory and meeting bad input both jump back to arena_try(), so the steps need no error paths.
 */
#pragma once

#include "base/text.h"

#include <setjmp.h>

struct arena {
    struct arena_block *blocks;
    size_t total;
    size_t allowance; /* how far it may pass the usual limit, for an input that is large */
    jmp_buf *escape;
    struct arena
        *fails_as;     /* for one that outlasts the work: the arena that the work is tried in */
    bool may_recover;  /* it has failed for a cause that may pass, such as a lack of memory */
    char problem[256]; /* why the last arena_try() failed */
};

/* Runs `work`. Returns false, with `problem` set, if it called arena_fail(). May be nested. */
bool arena_try(struct arena *arena, void (*work)(void *context), void *context);
PRINTF_LIKE(2) _Noreturn void arena_fail(struct arena *arena, const char *format, ...);
/* Fails `arena` for the reason that `failed` last did. They may be the same. */
_Noreturn void arena_fail_as(struct arena *arena, const struct arena *failed);
void arena_free(struct arena *arena);

/* These return zeroed memory, never NULL, and may only be called under arena_try(). */
void *arena_alloc(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
__attribute__((format(printf, 2, 0))) char *arena_vprintf(struct arena *arena, const char *format,
                                                          va_list arguments);
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);
/* The same for a list that nothing else points into. A large one leaves no old copy behind. */
void *arena_grow_moving(struct arena *arena, void *items, size_t count, size_t item_size);

/* Moves a text from the heap into the arena, without ever failing the arena. NULL if that cannot be
 * done. */
const char *arena_adopt(struct arena *arena, struct text *text);

/* Appends to a list, which is any struct with `items` and `count` that starts out zeroed. */
#define ARENA_PUSH(arena, list, item)                                                             \
    do {                                                                                          \
        __typeof__((list).items[0]) pushed = (item);                                              \
        (list).items = arena_grow(arena, (list).items, (list).count, sizeof(__typeof__(pushed))); \
        (list).items[(list).count++] = pushed;                                                    \
    } while (0)

struct strings {
    const char **items;
    size_t count;
};

/* A growing string that starts out zeroed. */
struct arena_text {
    char *data;
    size_t length;
    size_t capacity;
};

void arena_append(struct arena *arena, struct arena_text *text, const char *data, size_t length);

static inline void arena_add(struct arena *arena, struct arena_text *text, const char *string)
{
    arena_append(arena, text, string, strlen(string));
}

static inline const char *arena_string(const struct arena_text *text)
{
    return text->data ? text->data : "";
}
