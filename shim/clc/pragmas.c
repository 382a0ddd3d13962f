#include "clc/pragmas.h"

/* "clang loop vectorize" is not a hint: it lets the compiler reorder floating-point sums. */
static const struct {
    const char *first;
    const char *second; /* NULL for any */
    enum pragma_effect effect;
} known[] = {
    {" OPENCL ", NULL, PRAGMA_STANDARD},
    {" STDC ", " FP_CONTRACT ", PRAGMA_STANDARD},
    {" unroll nounroll unroll_and_jam nounroll_and_jam loop_count promote_to_registers ", NULL,
     PRAGMA_HINT},
    {" message warning region endregion mark ", NULL, PRAGMA_HINT},
    {" GCC clang ", " diagnostic unroll nounroll ", PRAGMA_HINT},
};

enum pragma_effect pragma_effect_of(struct tokens words)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (word_is_among(tokens_text(words, 0), known[i].first) &&
            (!known[i].second || word_is_among(tokens_text(words, 1), known[i].second)))
            return known[i].effect;
    }
    return words.count == 0 ? PRAGMA_HINT : PRAGMA_UNKNOWN;
}

struct tokens pragma_operators_settled(struct arena *arena, struct tokens tokens)
{
    size_t kept = 0;
    for (size_t at = 0; at < tokens.count; at++) {
        struct token token = tokens.items[at];
        if (token_is(&token, "_Pragma")) {
            const char *string = tokens_text(tokens, at + 2);
            bool is_plain = string[0] == '"' && strlen(string) > 2 && !strchr(string, '\\');
            const char *text = is_plain ? arena_copy(arena, string + 1, strlen(string) - 2) : "?";
            enum pragma_effect effect = pragma_effect_of(tokens_of(arena, text));
            if (effect == PRAGMA_UNKNOWN)
                arena_fail(arena, "the effect of its _Pragma is not known");
            at += 3;
            if (effect == PRAGMA_HINT)
                continue;
            token.text = arena_printf(arena, "pragma %s", text);
            token.kind = TOKEN_PRAGMA;
        }
        tokens.items[kept++] = token;
    }
    return (struct tokens){tokens.items, kept};
}

bool pragma_outlasts_function(const struct token *token)
{
    return token->kind == TOKEN_PRAGMA && strstr(token->text, "EXTENSION");
}
