/*
 * tinygrad keeps each source beside its binary, in an SQLite database. This process must not open
 * that file: closing it would drop the POSIX locks that the host's own SQLite holds on it. So a
 * second copy of the host's Python reads it.
 */
#include "base/files.h"
#include "base/hash.h"
#include "opencl/compile/foreign_caches.h"
#include "opencl/compile/helper_process.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

EMBED_TEXT(tinygrad_reader, "shim/opencl/compile/tinygrad_reader.py");

enum {
    MOST_SECONDS = 20
};

/* NULL for a program that only embeds Python, since that would not take Python's arguments. */
static const char *find_python(struct arena *arena)
{
    char *path = arena_alloc(arena, PATH_MAX);
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) < 0 ||
        !starts_with(base_name(path), "python"))
        return NULL;
    return path;
}

static const char *find_database(struct arena *arena)
{
    struct text path = {0};
    const char *chosen = secure_getenv("CACHEDB");
    if (chosen)
        file_absolute_path(&path, chosen);
    else if (file_user_folder(&path, "XDG_CACHE_HOME", ".cache"))
        text_add(&path, "/tinygrad/cache.db");
    const char *kept = arena_adopt(arena, &path);
    return kept && access(kept, R_OK) == 0 ? kept : NULL;
}

/* Each row is a source, a NUL, and a binary of the right size. */
static const char *source_among(const char *rows, size_t size, const struct binary_identity *binary)
{
    for (size_t at = 0; at < size;) {
        size_t bytes = at + strlen(rows + at) + 1;
        if (bytes + binary->size <= size &&
            hash_bytes(0, rows + bytes, binary->size) == binary->hash)
            return rows + at;
        at = bytes + binary->size;
    }
    return NULL;
}

const struct source_tree *recover_from_tinygrad(struct arena *arena,
                                                const struct binary_identity *binary)
{
    const char *python = find_python(arena);
    const char *database = python ? find_database(arena) : NULL;
    if (!database)
        return NULL;
    /* Isolated and without site, so that none of the user's code runs a second time. */
    const char *command[] = {
        python, "-ISB", "-", database, arena_printf(arena, "%zu", binary->size), NULL};
    struct helper_result rows =
        helper_run(arena, (struct helper_job){"a reader of tinygrad's cache", command,
                                              tinygrad_reader, MOST_SECONDS});
    const char *source = rows.output ? source_among(rows.output, rows.size, binary) : NULL;
    return source ? source_tree_read(arena, source, "", NULL, NULL) : NULL;
}
