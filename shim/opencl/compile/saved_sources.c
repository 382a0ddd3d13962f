#include "opencl/compile/saved_sources.h"

#include "base/hash_table.h"
#include "runtime/cache.h"
#include "runtime/locks.h"
#include "runtime/own_memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_RECENT_BYTES = 2 << 20
};

/* An entry is this, then the options and the text with its headers, each with its NUL. */
struct entry_head {
    uint64_t fingerprint;
    uint64_t compiler;
    uint32_t was_edited;
    uint32_t follows_rules;
};

struct recent {
    UT_hash_handle hh;
    uint64_t hash; /* of the binary, which takes in its size */
    size_t size;
    char entry[];
};

/* Oldest first. Both are under LOCK_SAVED_SOURCES. */
static struct recent *recents;
static size_t recent_bytes;

static void count_bytes(int64_t change)
{
    recent_bytes += (size_t)change;
    own_memory_add(change);
}

static void forget(struct recent *recent)
{
    TABLE_REMOVE(recents, recent);
    count_bytes(-(int64_t)(sizeof *recent + recent->size));
    free(recent);
}

static void remember(uint64_t hash, const struct text *entry)
{
    struct recent *recent = entry->failed ? NULL : malloc(sizeof *recent + entry->length);
    if (!recent)
        return;
    *recent = (struct recent){.hash = hash, .size = entry->length};
    memcpy(recent->entry, entry->data, entry->length);

    SCOPED_LOCK(LOCK_SAVED_SOURCES);
    struct recent *earlier = TABLE_FIND(recents, hash, hash);
    if (earlier)
        forget(earlier);
    while (recents && recent_bytes > MOST_RECENT_BYTES)
        forget(recents);
    if (TABLE_ADD(recents, hash, recent))
        count_bytes((int64_t)(sizeof *recent + recent->size));
    else
        free(recent);
}

static bool recall(uint64_t hash, struct text *entry)
{
    SCOPED_LOCK(LOCK_SAVED_SOURCES);
    const struct recent *recent = TABLE_FIND(recents, hash, hash);
    if (recent)
        text_append(entry, recent->entry, recent->size);
    return recent && !entry->failed;
}

static void write_key(struct text *key, const struct binary_identity *binary)
{
    text_printf(key, "of the binary %016" PRIx64 " %zu", binary->hash, binary->size);
}

void saved_source_store(const struct binary_identity *binary, const struct saved_source *source)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(entry);
    const struct built_source *built = &source->built;
    struct entry_head head = {built->fingerprint, source->compiler, built->was_edited,
                              source->follows_rules};
    text_append(&entry, &head, sizeof head);
    text_append(&entry, built->options, strlen(built->options) + 1);
    text_append(&entry, built->text, strlen(built->text) + 1);
    write_key(&key, binary);
    remember(binary->hash, &entry);
    cache_store("source", &key, &entry);
}

bool saved_source_load(struct arena *arena, const struct binary_identity *binary,
                       struct saved_source *source)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(loaded);
    struct entry_head head;
    write_key(&key, binary);
    if (!recall(binary->hash, &loaded) && !cache_load("source", &key, &loaded))
        return false;
    bool is_whole = loaded.length > sizeof head &&
                    sizeof head + strlen(loaded.data + sizeof head) + 1 < loaded.length;
    const char *entry = is_whole ? arena_adopt(arena, &loaded) : NULL;
    if (!entry)
        return false;
    memcpy(&head, entry, sizeof head);
    const char *options = entry + sizeof head;
    *source = (struct saved_source){
        {options + strlen(options) + 1, options, head.fingerprint, head.was_edited},
        head.compiler,
        head.follows_rules,
    };
    return true;
}
