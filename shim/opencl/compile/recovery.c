#include "opencl/compile/recovery.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/cache.h"

#include <inttypes.h>

/* A cache entry is this, then the options, the folder and the source, each with its NUL. */
struct saved {
    uint64_t fingerprint;
    int64_t seconds;
    int64_t nanoseconds;
};

static void write_key(struct text *key, const struct binary_identity *binary)
{
    text_printf(key, "%016" PRIx64 " %zu", binary->hash, binary->size);
}

void recovery_save(struct program *program)
{
    for (size_t i = 0; program->source && i < program->binary_count; i++) {
        const struct build_setting *setting = program_build(program, program->binaries[i].device);
        if (!setting || program->binaries[i].size == 0)
            continue;
        SCOPED_TEXT(key);
        SCOPED_TEXT(entry);
        struct saved head = {program_fingerprint(program), setting->time.tv_sec,
                             setting->time.tv_nsec};
        const char *parts[] = {setting->options, setting->folder ? setting->folder : "",
                               program->source};
        text_append(&entry, &head, sizeof head);
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            text_append(&entry, parts[part], strlen(parts[part]) + 1);
        write_key(&key, &program->binaries[i]);
        cache_store("source", &key, &entry);
    }
}

static bool load_saved(const struct binary_identity *binary, struct recovered *found)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(entry);
    struct saved head;
    write_key(&key, binary);
    if (!cache_load("source", &key, &entry) || entry.length < sizeof head)
        return false;
    memcpy(&head, entry.data, sizeof head);
    found->fingerprint = head.fingerprint;
    found->time = (struct timespec){(time_t)head.seconds, (long)head.nanoseconds};
    struct text *parts[] = {&found->options, &found->folder, &found->source};
    size_t at = sizeof head;
    for (size_t part = 0; part < COUNT_OF(parts) && at < entry.length; part++) {
        text_add(parts[part], entry.data + at);
        at += parts[part]->length + 1;
    }
    return true;
}

bool recovery_is_saved(const struct binary_identity *binary)
{
    struct recovered found = {0};
    bool is_saved = load_saved(binary, &found);
    recovered_free(&found);
    return is_saved;
}

static bool recover_from_pyopencl(const struct binary_identity *binary, struct recovered *found)
{
    SCOPED_TEXT(folder);
    glob_t files;
    if (!file_user_folder(&folder, "XDG_CACHE_HOME", ".cache") ||
        !file_find(folder.data, "pyopencl/pyopencl-compiler-cache-v2-py*/*/binary", &files))
        return false;
    bool is_found = false;
    for (size_t i = 0; i < files.gl_pathc && !is_found; i++) {
        const char *path = files.gl_pathv[i];
        SCOPED_TEXT(contents);
        SCOPED_TEXT(source_path);
        struct stat status;
        if (stat(path, &status) != 0 || (uint64_t)status.st_size != binary->size ||
            !file_read(path, &contents, NULL) ||
            hash_bytes(0, contents.data, contents.length) != binary->hash)
            continue;
        text_printf(&source_path, "%.*ssource.cl", (int)(base_name(path) - path), path);
        found->time = status.st_mtim;
        is_found = file_read(text_string(&source_path), &found->source, NULL);
    }
    globfree(&files);
    return is_found;
}

static bool find_elsewhere(const struct program *program, const struct binary_identity *binary,
                           struct recovered *found)
{
    const struct build_setting *setting = program_build(program, binary->device);
    if (!setting)
        return false;
    text_add(&found->options, setting->options);
    text_add(&found->folder, setting->folder ? setting->folder : "");
    /* pyopencl's files do not record the options, so only its own lookup vouches for them. */
    return program->is_from_pyopencl_cache ? recover_from_pyopencl(binary, found)
                                           : recover_from_opencv(binary, found);
}

bool recovery_find(const struct program *program, cl_device_id device, struct recovered *found)
{
    for (size_t i = 0; i < program->binary_count; i++) {
        const struct binary_identity *binary = &program->binaries[i];
        if (binary->device == device)
            return (load_saved(binary, found) || find_elsewhere(program, binary, found)) &&
                   found->source.length > 0 && !found->source.failed && !found->options.failed &&
                   !found->folder.failed;
    }
    return false;
}

void recovered_free(struct recovered *found)
{
    text_free(&found->source);
    text_free(&found->options);
    text_free(&found->folder);
}
