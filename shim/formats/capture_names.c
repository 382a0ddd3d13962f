/* A capture's name begins with the id of its run, so that it is found under any folder's name. */
#include "base/files.h"
#include "base/hash.h"
#include "formats/capture_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RUN_DIGITS = 16,
    MAX_SUBJECT = 64,
};

uint64_t capture_run_id(uint64_t process_id, uint64_t started_unix_s)
{
    return hash_mix(hash_mix(0, process_id), started_unix_s);
}

void capture_file_name(struct text *name, uint64_t run, uint64_t number, const char *subject)
{
    text_printf(name, "%016" PRIx64 "-%08" PRIu64 "-", run, number);
    for (size_t i = 0; subject[i] && i < MAX_SUBJECT; i++) {
        char letter = ascii_lower(subject[i]);
        bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        text_append(name, is_plain ? &subject[i] : "_", 1);
    }
    text_add(name, CAPTURE_FILE_SUFFIX);
}

bool capture_run_of_name(const char *name, uint64_t *run)
{
    if (strspn(name, "0123456789abcdef") != RUN_DIGITS || name[RUN_DIGITS] != '-' ||
        !strstr(name, CAPTURE_FILE_SUFFIX))
        return false;
    *run = strtoull(name, NULL, 16);
    return true;
}

static struct strings list(struct arena *arena, const char *folder, const char *pattern)
{
    struct strings paths = {0};
    ON_SCOPE_EXIT(globfree) glob_t found = {0};
    if (!file_find(folder, pattern, &found))
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        ARENA_PUSH(arena, paths, arena_printf(arena, "%s", found.gl_pathv[i]));
    return paths;
}

static char *folder_of(struct arena *arena, const char *path)
{
    size_t length = (size_t)(base_name(path) - path);
    return length > 0 ? arena_copy(arena, path, length - 1) : arena_copy(arena, ".", 1);
}

static bool is_of_another_trace(struct arena *arena, const char *folder)
{
    const char *suffix = strrchr(folder, '.');
    return suffix && strcmp(suffix, CAPTURE_FOLDER_SUFFIX) == 0 &&
           access(arena_copy(arena, folder, (size_t)(suffix - folder)), F_OK) == 0;
}

struct strings capture_find(struct arena *arena, const char *trace_path, uint64_t run)
{
    const char *pattern = arena_printf(arena, "%016" PRIx64 "-*" CAPTURE_FILE_SUFFIX, run);
    struct strings own =
        list(arena, arena_printf(arena, "%s" CAPTURE_FOLDER_SUFFIX, trace_path), pattern);
    if (own.count > 0)
        return own;
    struct strings near =
        list(arena, folder_of(arena, trace_path), arena_printf(arena, "*/%s", pattern));
    for (size_t i = 0; i < near.count; i++) {
        const char *folder = folder_of(arena, near.items[i]);
        if (!is_of_another_trace(arena, folder))
            return list(arena, folder, pattern);
    }
    return own;
}
