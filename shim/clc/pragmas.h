/* Which pragmas can change what a program computes. */
#pragma once

#include "clc/tokens.h"

enum pragma_effect {
    PRAGMA_HINT,     /* none: it is about speed or messages, and may be left out */
    PRAGMA_STANDARD, /* one that the language defines, so it must stay where it is */
    PRAGMA_UNKNOWN,
};

/* `words` are those after "#pragma". */
enum pragma_effect pragma_effect_of(struct tokens words);
/* Replaces each _Pragma("...") by a TOKEN_PRAGMA, or by nothing. Fails on one that is unknown. */
struct tokens pragma_operators_settled(struct arena *arena, struct tokens tokens);

/* Whether the token is a pragma that, unlike FP_CONTRACT, holds past the end of its function. */
bool pragma_outlasts_function(const struct token *token);
