/*
 * The header reader, which runs inside the host at every build that has an #include. The input is
 * the options, the source and some headers, with a form feed between each two. The headers' paths
 * are below.
 */
#include "base/hash.h"
#include "clc/includes.h"
#include "clc/tokens.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>

static const char *const paths[] = {"/w/a.h", "/w/b.h", "/i/a.h", "/i/b.h", "/i/c.h", "/w/d/a.h"};

enum {
    OPTIONS,
    SOURCE,
    FIRST_HEADER,
};

static const char *parts[FIRST_HEADER + COUNT_OF(paths)];

static const char *read_header(struct arena *arena, const char *path)
{
    (void)arena;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (strcmp(path, paths[i]) == 0)
            return parts[FIRST_HEADER + i];
    }
    return NULL;
}

static bool find_header(struct arena *arena, const char *path, struct header_status *status)
{
    status->file.inode = hash_string(0, path);
    status->folder.inode = hash_bytes(0, path, (size_t)(base_name(path) - path));
    return read_header(arena, path) != NULL;
}

/* How many more #if than #endif there are. */
static long nesting_of(struct tokens tokens)
{
    long depth = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind == TOKEN_DIRECTIVE)
            depth += word_is_among(tokens_text(tokens, i + 1), " if ifdef ifndef ") -
                     tokens_have(tokens, i + 1, "endif");
    }
    return depth;
}

static void flatten(void *context)
{
    struct arena *arena = context;
    const struct header_reader reader = {.find = find_header, .read = read_header};
    const struct source_tree *tree =
        source_tree_read(arena, parts[SOURCE], parts[OPTIONS], "/w", &reader);
    struct tokens result = tokens_of(arena, includes_flatten(arena, tree));

    /* No #include is left, and no header has changed which branch the source's own text is in. */
    for (size_t i = 0; i < result.count; i++) {
        if (result.items[i].kind == TOKEN_DIRECTIVE && tokens_have(result, i + 1, "include"))
            abort();
    }
    if (nesting_of(result) != nesting_of(tokens_of(arena, parts[SOURCE])))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_TEXT(input);
    text_append(&input, data, size);
    char *rest = input.data;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = strsep(&rest, "\f");
    struct arena arena = {0};
    if (parts[SOURCE]) {
        source_may_include(parts[SOURCE]);
        arena_try(&arena, flatten, &arena);
    }
    arena_free(&arena);
    return 0;
}
