#include "opencl/compile/build_key.h"

#include "clc/repeatable.h"
#include "opencl/driver/identity.h"
#include "stack/room.h"

struct keying {
    struct arena arena;
    const struct build *build;
    struct text *key;
};

/* With its length, so that no two lists of parts give the same key. */
static void add_part(struct text *key, const char *part)
{
    text_printf(key, "%zu ", strlen(part));
    text_add(key, part);
}

/* Paths count because of __FILE__, and because they tell which #include means which header. */
static void add_file(struct text *key, const struct source_file *file)
{
    add_part(key, file->path ? file->path : "");
    add_part(key, file->text ? file->text : "");
    for (size_t i = 0; i < file->directives.count; i++) {
        if (file->directives.items[i].header)
            add_part(key, file->directives.items[i].header->path);
    }
}

static void add_code(void *context)
{
    struct keying *work = context;
    struct arena *arena = &work->arena;
    const struct build *build = work->build;
    const char *variable = driver_variable_that_edits_source();
    if (variable)
        arena_fail(arena, "%.*s may change what its source means", (int)strcspn(variable, "="),
                   variable);
    const struct source_tree *tree =
        build->folder ? build->headers.tree
                      : source_tree_read(arena, build->source, build->options, NULL, NULL);
    if (!tree)
        arena_fail(arena, "%s", build->headers.arena.problem);
    repeatable_check(arena, tree, build->options);
    add_part(work->key, build->options);
    for (size_t i = 0; i < tree->files.count; i++)
        add_file(work->key, tree->files.items[i]);
    if (work->key->failed)
        arena_fail(arena, "out of memory");
}

bool build_key_write(struct cl_call *call, const struct build *build, cl_device_id device,
                     struct text *key, struct text *doubt)
{
    struct keying work = {.build = build, .key = key};
    driver_describe(call, device, key);
    bool is_whole = arena_try_with_room(&work.arena, add_code, &work);
    if (!is_whole)
        text_add(doubt, work.arena.problem);
    arena_free(&work.arena);
    return is_whole;
}
