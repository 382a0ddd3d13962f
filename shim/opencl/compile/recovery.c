#include "opencl/compile/recovery.h"

#include "clc/includes.h"
#include "clc/tokens.h"
#include "opencl/compile/foreign_caches.h"
#include "runtime/cache.h"
#include "stack/room.h"

#include <inttypes.h>

/* A cache entry is this, then the options and the text with its headers, each with its NUL. */
struct saved {
    uint64_t fingerprint;
    uint64_t was_edited;
};

struct saving {
    struct arena arena;
    struct program *program;
    struct build *build;
    struct built_source source;
};

static void write_key(struct text *key, const struct binary_identity *binary)
{
    text_printf(key, "with headers %016" PRIx64 " %zu", binary->hash, binary->size);
}

static void find_source_to_save(void *context)
{
    struct saving *work = context;
    work->source = built_source_of(&work->arena, work->program, work->build);
}

void recovery_save(struct program *program, struct build *build)
{
    struct saving work = {.program = program, .build = build};
    if (build->source && build->taken.count > 0 &&
        arena_try_with_room(&work.arena, find_source_to_save, &work)) {
        SCOPED_TEXT(entry);
        struct saved head = {work.source.fingerprint, work.source.was_edited};
        text_append(&entry, &head, sizeof head);
        text_append(&entry, work.source.options, strlen(work.source.options) + 1);
        text_append(&entry, work.source.text, strlen(work.source.text) + 1);
        for (size_t i = 0; i < build->taken.count; i++) {
            SCOPED_TEXT(key);
            write_key(&key, &build->taken.items[i]);
            cache_store("source", &key, &entry);
        }
    }
    arena_free(&work.arena);
}

static bool load_entry(const struct binary_identity *binary, struct text *entry)
{
    SCOPED_TEXT(key);
    write_key(&key, binary);
    size_t head = sizeof(struct saved);
    return cache_load("source", &key, entry) && entry->length > head &&
           head + strlen(entry->data + head) + 1 < entry->length;
}

bool recovery_is_saved(const struct binary_identity *binary)
{
    SCOPED_TEXT(entry);
    return load_entry(binary, &entry);
}

static bool load_saved(struct arena *arena, const struct binary_identity *binary,
                       struct built_source *found)
{
    SCOPED_TEXT(loaded);
    const char *entry = load_entry(binary, &loaded) ? arena_adopt(arena, &loaded) : NULL;
    if (!entry)
        return false;
    struct saved head;
    memcpy(&head, entry, sizeof head);
    const char *options = entry + sizeof head;
    *found = (struct built_source){options + strlen(options) + 1, options, head.fingerprint,
                                   head.was_edited};
    return true;
}

bool recovery_find(struct arena *arena, const struct program *program, const struct build *build,
                   cl_device_id device, struct built_source *found)
{
    const struct binary_identity *binary = binaries_find(&program->binaries, device);
    if (!binary)
        return false;
    if (load_saved(arena, binary, found))
        return true;
    if (!build->options)
        return false;
    /* pyopencl's files do not record the options, so only its own lookup vouches for them. */
    const struct source_tree *tree = program->is_from_pyopencl_cache
                                         ? recover_from_pyopencl(arena, build, binary)
                                         : recover_from_opencv(arena, build, binary);
    if (tree)
        *found = (struct built_source){includes_flatten(arena, tree), build->options,
                                       source_fingerprint(tree->files.items[0]->text), false};
    return tree != NULL;
}
