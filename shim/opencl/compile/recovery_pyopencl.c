/*
 * pyopencl keeps a folder for each binary, with the source and a list of the headers' real paths.
 * It does not keep the headers. One on disk now is the one that was compiled only if the list has
 * it, and it has not changed since the binary was written.
 */
#include "base/files.h"
#include "base/hash.h"
#include "opencl/compile/foreign_caches.h"

#include <stdlib.h>

struct entry {
    struct text source;
    struct text info; /* a Python pickle, in which each path is plain text */
    struct timespec written;
};

static bool read_beside(const char *path, const char *name, struct text *contents)
{
    SCOPED_TEXT(sibling);
    text_printf(&sibling, "%.*s%s", (int)(base_name(path) - path), path, name);
    return file_read(text_string(&sibling), contents, NULL);
}

static bool find_entry(const struct binary_identity *binary, struct entry *entry)
{
    SCOPED_TEXT(folder);
    glob_t files;
    if (!file_user_folder(&folder, "XDG_CACHE_HOME", ".cache") ||
        !file_find(folder.data, "pyopencl/pyopencl-compiler-cache-v2-py*/*/binary", &files))
        return false;
    bool is_found = false;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        SCOPED_TEXT(contents);
        struct stat status;
        if (stat(path, &status) != 0 || (uint64_t)status.st_size != binary->size ||
            !file_read(path, &contents, NULL) ||
            hash_bytes(0, contents.data, contents.length) != binary->hash)
            continue;
        entry->written = status.st_mtim;
        is_found = read_beside(path, "source.cl", &entry->source) &&
                   read_beside(path, "info", &entry->info);
        break;
    }
    globfree(&files);
    return is_found;
}

static bool is_listed(const struct source_file *file, const char *info, size_t info_size)
{
    char *path = realpath(file->path, NULL);
    bool is_there = path && memmem(info, info_size, path, strlen(path));
    free(path);
    return is_there;
}

/* The list leaves out what a header includes from its own folder. */
static bool is_vouched_for(const struct source_tree *tree, const struct source_file *file,
                           const char *info, size_t info_size)
{
    for (size_t i = 1; i < tree->files.count; i++) {
        const struct source_file *other = tree->files.items[i];
        if (file_identities_equal(other->status.folder, file->status.folder) &&
            is_listed(other, info, info_size))
            return true;
    }
    return false;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

const struct source_tree *recover_from_pyopencl(struct arena *arena, const struct build *build,
                                                const struct binary_identity *binary)
{
    struct entry entry = {0};
    bool is_found = find_entry(binary, &entry) && entry.source.length > 0;
    size_t info_size = entry.info.length;
    const char *source = arena_adopt(arena, &entry.source);
    const char *info = arena_adopt(arena, &entry.info);
    if (!is_found || !source || !info)
        return NULL;
    struct source_tree *tree =
        source_tree_read(arena, source, build->options, build->folder, &headers_on_disk);
    for (size_t i = 1; i < tree->files.count; i++) {
        struct source_file *file = tree->files.items[i];
        if (is_later(file->status.changed, entry.written))
            file->problem = "has changed since the build";
        else if (!is_vouched_for(tree, file, info, info_size))
            file->problem = "may not be the one that pyopencl's cached binary was built with";
    }
    return tree;
}
