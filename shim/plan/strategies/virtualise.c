/* Rebuilds a program so that its ids are those of the group size that was asked for. */
#include "plan/strategies.h"

EMBED_TEXT(virtual_ids, "kernels/virtual_ids.cl");

static bool mentions(struct tokens tokens, const char *word)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens_have(tokens, i, word))
            return true;
    }
    return false;
}

static bool is_macro_name_at(struct tokens tokens, size_t at)
{
    return word_is_among(tokens_text(tokens, at - 1), " define undef ifdef ifndef defined ") ||
           (tokens_have(tokens, at - 2, "defined") && tokens_have(tokens, at - 1, "("));
}

/* Options come before the prelude, so any of its words matters; the source comes after it. */
static void check_no_clash(struct arena *arena, const char *text, bool comes_first)
{
    struct tokens prelude = tokens_of(arena, virtual_ids);
    struct tokens tokens = tokens_of(arena, text);
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = tokens.items[i].text;
        bool is_ours = starts_with(word, "gpushim_") || starts_with(word, "GPUSHIM_");
        bool is_redefined = starts_with(word, "get_") || strstr(word, "work_group_size");
        if ((is_ours || (is_macro_name_at(tokens, i) && (comes_first || is_redefined))) &&
            mentions(prelude, word))
            arena_fail(arena, "it has its own meaning for %s", word);
    }
}

void plan_virtualise(const struct refusal *refusal, const char *source, struct plan *plan)
{
    struct arena *arena = refusal->arena;
    const size_t *local = refusal->shape.local;
    plan->options = refusal->options;
    check_no_clash(arena, options_as_directives(arena, options_split(arena, plan->options)), true);
    check_no_clash(arena, source, false);
    plan->source = arena_printf(arena,
                                "#define GPUSHIM_X %zu\n#define GPUSHIM_Y %zu\n"
                                "#define GPUSHIM_Z %zu\n%s#line 1\n%s",
                                local[0], local[1], local[2], virtual_ids, source);
}
