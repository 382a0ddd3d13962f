#include "runtime/cache.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/cache_eviction.h"
#include "runtime/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* An entry is this, the key and the value. */
struct entry_header {
    uint64_t key_size;
    uint64_t value_checksum;
};

static bool is_ours_alone(const struct stat *status)
{
    return status->st_uid == geteuid() && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static bool find_folder(struct text *path, bool create)
{
    if (!file_user_folder(path, "XDG_CACHE_HOME", ".cache"))
        return false;
    text_add(path, "/gpushim");
    if (path->failed)
        return false;
    if (create)
        make_folders(path->data);
    struct stat status;
    return stat(path->data, &status) == 0 && is_ours_alone(&status);
}

bool cache_path(struct text *path, const char *kind, const struct text *key, bool create)
{
    if (key->failed || !find_folder(path, create))
        return false;
    text_printf(path, "/%s-%016" PRIx64, kind, hash_bytes(0, key->data, key->length));
    return !path->failed;
}

bool cache_load(const char *kind, const struct text *key, struct text *value)
{
    SCOPED_TEXT(path);
    SCOPED_TEXT(entry);
    struct stat status;
    struct entry_header header;
    if (!cache_path(&path, kind, key, false) || !file_read(path.data, &entry, &status) ||
        !is_ours_alone(&status) || entry.length < sizeof header + key->length)
        return false;
    memcpy(&header, entry.data, sizeof header);
    const char *stored = entry.data + sizeof header + key->length;
    size_t size = entry.length - sizeof header - key->length;
    if (header.key_size != key->length ||
        memcmp(entry.data + sizeof header, key->data, key->length) != 0 ||
        header.value_checksum != hash_bytes(0, stored, size))
        return false;
    cache_note_use(path.data);
    text_append(value, stored, size);
    return !value->failed;
}

bool cache_is_writable(void)
{
    SCOPED_TEXT(folder);
    return find_folder(&folder, true) && access(folder.data, W_OK) == 0;
}

/* Uninterrupted, since a jump would leave the file open, and a fork would write it twice. */
static bool write_entry(const char *path, const struct text *key, const struct text *value)
{
    SCOPED_UNINTERRUPTED;
    SCOPED_TEXT(temporary);
    text_printf(&temporary, "%s.XXXXXX", path);
    int descriptor = temporary.failed ? -1 : mkostemp(temporary.data, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct entry_header header = {key->length, hash_bytes(0, value->data, value->length)};
    bool written = file_write(descriptor, &header, sizeof header) &&
                   file_write(descriptor, key->data, key->length) &&
                   file_write(descriptor, value->data, value->length);
    bool is_stored = close(descriptor) == 0 && written && rename(temporary.data, path) == 0;
    if (!is_stored)
        unlink(temporary.data);
    return is_stored;
}

bool cache_store(const char *kind, const struct text *key, const struct text *value)
{
    SCOPED_TEXT(path);
    uint64_t size = (uint64_t)sizeof(struct entry_header) + key->length + value->length;
    if (value->failed || !cache_can_hold(size) || !cache_path(&path, kind, key, true) ||
        !write_entry(path.data, key, value))
        return false;
    cache_note_store(path.data, size);
    return true;
}
