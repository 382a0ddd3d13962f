/* Conditions are not evaluated, so what stands in a dead branch counts as well. */
#include "clc/repeatable.h"

#include "clc/options.h"
#include "clc/tokens.h"

#define UNFOLLOWED_DIRECTIVES " include_next import embed "
#define FILE_TESTS " __has_include __has_include_next __has_embed "

enum {
    SHORTEST_PIECE = 3
};

static const char *const clocks[] = {"__DATE__", "__TIME__", "__TIMESTAMP__"};

/* Either end of a name is enough, since ## can put the name together. */
static const char *clock_named_by(const char *word)
{
    size_t length = strlen(word);
    for (size_t i = 0; length >= SHORTEST_PIECE && i < COUNT_OF(clocks); i++) {
        size_t whole = strlen(clocks[i]);
        if (length <= whole &&
            (starts_with(clocks[i], word) || strcmp(clocks[i] + whole - length, word) == 0))
            return clocks[i];
    }
    return NULL;
}

static void check_text(struct arena *arena, const char *text)
{
    struct tokens tokens = tokens_of_source(arena, text);
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind != TOKEN_WORD)
            continue;
        const char *word = tokens.items[i].text;
        bool names_directive = i > 0 && tokens.items[i - 1].kind == TOKEN_DIRECTIVE;
        if (names_directive && word_is_among(word, UNFOLLOWED_DIRECTIVES))
            arena_fail(arena, "it uses #%s", word);
        if (word_is_among(word, FILE_TESTS))
            arena_fail(arena, "it uses %s", word);
        if (clock_named_by(word))
            arena_fail(arena, "it may use %s", clock_named_by(word));
    }
}

static void check_includes(struct arena *arena, const struct source_file *file)
{
    for (size_t i = 0; i < file->directives.count; i++) {
        const struct directive *include = &file->directives.items[i];
        const char *problem = include->header ? include->header->problem : include->problem;
        if (problem)
            arena_fail(arena, "its header %.80s %s", include->operand, problem);
    }
}

/* An option that is not known may name a file, as -include does. */
static void check_options(struct arena *arena, const char *options)
{
    struct strings all = options_split(arena, options);
    struct strings others = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *option = all.items[i];
        if (!starts_with(option, "-D")) {
            ARENA_PUSH(arena, others, option);
            continue;
        }
        /* A driver may take the quotes away, so what is inside them counts. */
        char *definition = arena_printf(arena, "%s", option + 2);
        for (char *quote = definition; (quote = strpbrk(quote, "\"'"));)
            *quote = ' ';
        check_text(arena, definition);
    }
    options_as_directives(arena, others);
}

void repeatable_check(struct arena *arena, const struct source_tree *tree, const char *options)
{
    check_options(arena, options);
    for (size_t i = 0; i < tree->files.count; i++) {
        check_includes(arena, tree->files.items[i]);
        if (!tree->files.items[i]->problem)
            check_text(arena, tree->files.items[i]->text);
    }
}
