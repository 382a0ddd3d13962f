#include "plan/preludes.h"

#include "clc/options.h"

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
static void check_no_clash(struct arena *arena, struct tokens prelude, const char *text,
                           bool comes_first)
{
    struct tokens tokens = tokens_of_source(arena, text);
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = tokens.items[i].text;
        bool is_ours = starts_with(word, "gpushim_") || starts_with(word, "GPUSHIM_");
        bool is_redefined = starts_with(word, "get_") || strstr(word, "work_group_size");
        if ((is_ours || (is_macro_name_at(tokens, i) && (comes_first || is_redefined))) &&
            mentions(prelude, word))
            arena_fail(arena, "it has its own meaning for %s", word);
    }
}

char *prelude_of(struct arena *scratch, struct arena *kept, const struct plan_context *context,
                 const char *functions, const char *prefix, const char *names)
{
    struct arena_text text = {0};
    arena_add(scratch, &text, functions);
    struct tokens changed = tokens_of(scratch, names);
    for (const struct token *name = changed.items; name < changed.items + changed.count; name++)
        arena_add(scratch, &text,
                  arena_printf(scratch, "#undef %s\n#define %s %s%s\n", name->text, name->text,
                               prefix, name->text));
    const char *prelude = arena_string(&text);
    struct tokens words = tokens_of(scratch, prelude);
    source_check_size(scratch, context->source);
    check_no_clash(scratch, words,
                   options_as_directives(scratch, options_split(scratch, context->options)), true);
    check_no_clash(scratch, words, context->source, false);
    return arena_copy(kept, prelude, strlen(prelude));
}
