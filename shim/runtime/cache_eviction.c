/*
 * An entry's time of modification is the time of its last use. Processes share no lock and no
 * index: an entry appears by rename() and goes by unlink(), so a reader gets a whole one or a miss.
 * Two processes that evict at once choose the same entries.
 *
 * A process lists the folder at its first store, and again whenever it has stored a small share of
 * the limit. So the cache passes its limit by no more than that share for each process.
 */
#include "runtime/cache_eviction.h"

#include "base/files.h"
#include "runtime/settings.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define HEX_4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define ENTRY_PATTERN "*-" HEX_4 HEX_4 HEX_4 HEX_4 "*"

enum {
    HASH_DIGITS = 16,
    DISK_BLOCK = 4096,
    UNLISTED_SHARE = 64, /* a 64th */
    FREED_SHARE = 8,
};

struct entry {
    const char *path;
    uint64_t size;
    uint64_t used_ns;
};

/* How much more this process may store before it lists the folder again. */
static _Atomic int64_t credit;

/* An entry, or the temporary file of one. A mark has a second hyphen, and is never evicted. */
static bool is_evictable(const char *path)
{
    const char *hash = strrchr(path, '-') + 1;
    return strspn(hash, "0123456789abcdef") == HASH_DIGITS && strchr(".", hash[HASH_DIGITS]);
}

static int least_recent_first(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    return (a->used_ns > b->used_ns) - (a->used_ns < b->used_ns);
}

/* Returns how much is left. `newest` stays, even if a wrong clock has made it seem old. */
static uint64_t evict_among(const glob_t *files, struct entry *entries, const char *newest)
{
    size_t count = 0;
    uint64_t total = 0;
    for (char **path = files->gl_pathv; *path; path++) {
        struct stat status;
        if (!is_evictable(*path) || lstat(*path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        entries[count] = (struct entry){*path, ROUND_UP((uint64_t)status.st_size, DISK_BLOCK),
                                        (uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                            (uint64_t)status.st_mtim.tv_nsec};
        total += entries[count++].size;
    }
    if (total <= settings.cache_size)
        return total;
    qsort(entries, count, sizeof *entries, least_recent_first);
    uint64_t goal = settings.cache_size - settings.cache_size / FREED_SHARE;
    for (size_t i = 0; i < count && total > goal; i++) {
        if (strcmp(base_name(entries[i].path), newest) != 0 &&
            (unlink(entries[i].path) == 0 || errno == ENOENT))
            total -= entries[i].size;
    }
    return total;
}

bool cache_can_hold(uint64_t size)
{
    return settings.cache_size == 0 || ROUND_UP(size, DISK_BLOCK) <= settings.cache_size;
}

void cache_note_use(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

void cache_note_store(const char *path, uint64_t size)
{
    int64_t cost = (int64_t)ROUND_UP(size, DISK_BLOCK);
    if (settings.cache_size == 0 || atomic_fetch_sub(&credit, cost) >= cost)
        return;
    SCOPED_TEXT(folder);
    glob_t files;
    text_append(&folder, path, (size_t)(base_name(path) - path) - 1);
    if (folder.failed || !file_find(folder.data, ENTRY_PATTERN, &files))
        return;
    struct entry *entries = calloc(files.gl_pathc, sizeof *entries);
    uint64_t total = entries ? evict_among(&files, entries, base_name(path)) : UINT64_MAX;
    uint64_t room = settings.cache_size - MIN(total, settings.cache_size);
    credit = (int64_t)MIN(room, settings.cache_size / UNLISTED_SHARE);
    free(entries);
    globfree(&files);
}
