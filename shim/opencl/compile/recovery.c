/*
 * A source is paired with a binary only by the binary's own bytes, and only on the word of whoever
 * saw it compiled: the shim, or a library whose cache holds both. If two sources give the same
 * bytes, either stands for them.
 *
 * The shim's own record comes first. It alone knows the headers, the rules and the compiler of the
 * time, so what it doubts is not looked for elsewhere.
 */
#include "opencl/compile/recovery.h"

#include "clc/includes.h"
#include "clc/options.h"
#include "clc/tokens.h"
#include "opencl/compile/foreign_caches.h"
#include "opencl/compile/saved_sources.h"
#include "runtime/settings.h"
#include "stack/room.h"

struct saving {
    struct arena arena;
    struct program *program;
    struct build *build;
    const struct binary_identity *binary;
};

static bool acts_only_on_source(const char *option)
{
    static const char *const starts[] = {"-D", "-U", "-I",       "-W",
                                         "-w", "-g", "-cl-std=", "-cl-kernel-arg-info"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (starts_with(option, starts[i]))
            return true;
    }
    return false;
}

/* A binary may be only half compiled, so an option such as -cl-mad-enable may still act on it. */
static void check_later_options(struct arena *arena, const char *at_first, const char *later)
{
    struct strings known = options_split(arena, at_first);
    struct strings given = options_split(arena, later ? later : "");
    for (size_t i = 0; i < given.count; i++) {
        bool is_harmless = acts_only_on_source(given.items[i]);
        for (size_t j = 0; j < known.count; j++)
            is_harmless |= strcmp(given.items[i], known.items[j]) == 0;
        if (!is_harmless)
            arena_fail(arena, "its binary was built with %.80s, and its source without",
                       given.items[i]);
    }
}

static bool find_in_foreign_caches(struct arena *arena, const struct program *program,
                                   const struct build *build, const struct binary_identity *binary,
                                   struct built_source *found)
{
    const struct source_tree *tree = NULL;
    const char *options = build->options;
    /* pyopencl's files do not record the options, so only its own lookup vouches for them. */
    if (options && program->is_from_pyopencl_cache) {
        tree = recover_from_pyopencl(arena, build, binary);
    } else if (options && !(tree = recover_from_opencv(arena, build, binary))) {
        tree = recover_from_tinygrad(arena, binary);
        options = "";
    }
    if (tree)
        *found = (struct built_source){includes_flatten(arena, tree), options,
                                       source_fingerprint(tree->files.items[0]->text), false};
    return tree != NULL;
}

static bool find(struct arena *arena, const struct program *program, const struct build *build,
                 cl_device_id device, struct saved_source *found)
{
    const struct binary_identity *binary = binaries_find(&program->binaries, device);
    if (!binary)
        return false;
    *found = (struct saved_source){.compiler = binary->compiler};
    if (!saved_source_load(arena, binary, found) &&
        !find_in_foreign_caches(arena, program, build, binary, &found->built))
        return false;
    if (found->compiler != binary->compiler)
        arena_fail(arena, "its binary was compiled for another device, or with other settings of "
                          "the driver");
    check_later_options(arena, found->built.options, build->options);
    return true;
}

bool recovery_find(struct arena *arena, const struct program *program, const struct build *build,
                   cl_device_id device, struct built_source *found)
{
    struct saved_source source;
    if (!find(arena, program, build, device, &source))
        return false;
    *found = source.built;
    return true;
}

/* A program that came as a binary may give other bytes when it is asked for its own. */
static void save(void *context)
{
    struct saving *work = context;
    struct program *program = work->program;
    struct saved_source source = {
        .compiler = work->binary->compiler,
        .follows_rules = program->source_was_edited || work->build->options_were_edited,
    };
    if (settings.repair == REPAIR_OFF && !source.follows_rules)
        return;
    if (work->build->source)
        source.built = built_source_of(&work->arena, program, work->build);
    else if (!find(&work->arena, program, work->build, work->binary->device, &source))
        return;
    saved_source_store(work->binary, &source);
}

void recovery_save(struct program *program, struct build *build,
                   const struct binary_identity *binary)
{
    struct saving work = {.program = program, .build = build, .binary = binary};
    arena_try_with_room(&work.arena, save, &work);
    arena_free(&work.arena);
}

bool recovery_follows_rules(const struct binary_identity *binary)
{
    struct arena arena = {0};
    struct saved_source source;
    bool follows = saved_source_load(&arena, binary, &source) && source.follows_rules;
    arena_free(&arena);
    return follows;
}
