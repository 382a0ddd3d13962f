#include "clc/excerpts.h"

#include "clc/layout.h"
#include "clc/pragmas.h"
#include "clc/references.h"

#include <stdlib.h>

/* One declaration, with the pragmas between it and the one before. */
struct piece {
    const char *whole;
    const char *if_unreached; /* what holds for the rest of the program all the same */
};

struct excerpts {
    struct references *references;
    struct piece *pieces;    /* one for each declaration, and one for the pragmas after the last */
    struct positions common; /* those that leave something even if they are not reached */
};

static const char *kept_layout(struct arena *arena, struct arena *kept, struct tokens tokens)
{
    const char *text = layout_of(arena, tokens, LAYOUT_NUMBERED);
    return arena_copy(kept, text, strlen(text));
}

/* `function` is NULL unless the piece ends with one. */
static struct piece piece_of(struct arena *arena, struct arena *kept, struct tokens tokens,
                             const struct token *function)
{
    const char *whole = kept_layout(arena, kept, tokens);
    struct tokens lasting = {0};
    if (!function)
        return (struct piece){whole, whole};
    for (const struct token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        if (token < function || pragma_outlasts_function(token))
            ARENA_PUSH(arena, lasting, *token);
    }
    return (struct piece){whole, kept_layout(arena, kept, lasting)};
}

struct excerpts *excerpts_of(struct arena *arena, struct arena *kept, struct tokens code)
{
    struct declarations declarations = declarations_of(arena, code);
    struct excerpts *excerpts = arena_alloc(kept, sizeof *excerpts);
    excerpts->references = references_of(kept, declarations);
    excerpts->pieces = arena_alloc(kept, (declarations.count + 1) * sizeof *excerpts->pieces);
    for (size_t i = 0; i < declarations.count; i++) {
        const struct declaration *declaration = &declarations.items[i];
        size_t count = (size_t)(declaration->tokens.items - code.items) + declaration->tokens.count;
        excerpts->pieces[i] =
            piece_of(arena, kept, (struct tokens){code.items, count},
                     declaration->kind <= DECLARES_PROTOTYPE ? declaration->tokens.items : NULL);
        code = (struct tokens){code.items + count, code.count - count};
    }
    excerpts->pieces[declarations.count] = piece_of(arena, kept, code, NULL);
    for (size_t i = 0; i <= declarations.count; i++) {
        if (*excerpts->pieces[i].if_unreached)
            ARENA_PUSH(kept, excerpts->common, i);
    }
    return excerpts;
}

static int in_order(const void *first, const void *second)
{
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    return (a > b) - (a < b);
}

static size_t position_at(struct positions positions, size_t index)
{
    return index < positions.count ? positions.items[index] : SIZE_MAX;
}

const char *excerpt_for(struct arena *arena, struct excerpts *excerpts, const char *kernel)
{
    struct positions reached = references_reach(arena, excerpts->references, kernel);
    qsort(reached.items, reached.count, sizeof *reached.items, in_order);
    struct arena_text text = {0};
    for (size_t i = 0, j = 0; i < reached.count || j < excerpts->common.count;) {
        size_t next_reached = position_at(reached, i);
        size_t next_common = position_at(excerpts->common, j);
        arena_add(arena, &text,
                  next_reached <= next_common ? excerpts->pieces[next_reached].whole
                                              : excerpts->pieces[next_common].if_unreached);
        i += next_reached <= next_common;
        j += next_common <= next_reached;
    }
    return arena_string(&text);
}

const char *excerpt_without_lines(struct arena *arena, const char *excerpt)
{
    return layout_of(arena, tokens_of_source(arena, excerpt), LAYOUT_READABLE);
}
