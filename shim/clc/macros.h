/* Macro definitions and their expansion. Whatever is not standard C fails the arena. */
#pragma once

#include "clc/tokens.h"
#include "clc/word_table.h"

struct macros {
    struct arena *arena;
    struct word_table by_name;
    unsigned depth;
    bool has_expanded_line;
    const char *reused_id; /* for these two, see struct preprocessed */
    const char *reused_launch_id;
};

/* `directive` starts with the word "define" or "undef". */
void macros_apply(struct macros *macros, struct tokens directive);
/* Appends the expansion of `input` to `output`. */
void macros_expand(struct macros *macros, struct tokens input, struct tokens *output);
