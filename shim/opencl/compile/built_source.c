#include "opencl/compile/built_source.h"

#include "clc/includes.h"
#include "stack/room.h"

#include <stdlib.h>
#include <unistd.h>

struct reading {
    struct snapshot *snapshot;
    const struct build *build;
    const char *folder;
};

static void read_tree(void *context)
{
    const struct reading *work = context;
    work->snapshot->tree = source_tree_read(&work->snapshot->arena, work->build->source,
                                            work->build->options, work->folder, &headers_on_disk);
}

static void take_snapshot(struct snapshot *snapshot, const struct build *build, const char *folder)
{
    arena_try_with_room(&snapshot->arena, read_tree, &(struct reading){snapshot, build, folder});
    if (!snapshot->tree)
        arena_free(&snapshot->arena);
}

void build_read_headers(struct build *build)
{
    if (build->source && build->folder)
        take_snapshot(&build->headers, build, build->folder);
}

void build_settle(struct build *build)
{
    if (build->is_settled || !build->headers.tree)
        return;
    struct snapshot now = {0};
    char *folder = getcwd(NULL, 0);
    take_snapshot(&now, build, folder);
    if (!now.tree || now.tree->stamp != build->headers.tree->stamp)
        build->doubt = "its headers changed while it was being built";
    build->is_settled = true;
    arena_free(&now.arena);
    free(folder);
}

struct built_source built_source_of(struct arena *arena, struct program *program,
                                    struct build *build)
{
    /* A program can see that a build is over before its callback has run. */
    build_settle(build);
    return built_source_so_far(arena, program, build);
}

struct built_source built_source_so_far(struct arena *arena, struct program *program,
                                        const struct build *build)
{
    if (build->doubt)
        arena_fail(arena, "%s", build->doubt);
    const struct source_tree *tree =
        build->folder ? build->headers.tree
                      : source_tree_read(arena, build->source, build->options, NULL, NULL);
    if (!tree)
        arena_fail(arena, "%s", build->headers.arena.problem);
    return (struct built_source){includes_flatten(arena, tree), build->options,
                                 program_fingerprint(program), program->source_was_edited};
}
