/*
 * OpenCV keeps its kernels' sources in its libraries, and their binaries in files that are named
 * after them. So the file that holds a binary tells which source it was built from.
 */
#include "base/files.h"
#include "base/hash.h"
#include "base/readable.h"
#include "opencl/compile/foreign_caches.h"
#include "runtime/modules.h"

#include <stdlib.h>

enum {
    HASH_DIGITS = 32
};

/* cv::ocl::internal::ProgramEntry, the same from 3.4 to 5. */
struct entry {
    uintptr_t module;
    uintptr_t name;
    uintptr_t source;
    uintptr_t hash;
    uintptr_t in_use; /* an object on the heap, once the source has been asked for */
};

/* The bytes from there to the end of a read-only segment, or 0 if it is not in one. */
static size_t constant_room(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        uintptr_t offset = address - module->bias - header->p_vaddr;
        if (header->p_type == PT_LOAD && (header->p_flags & (PF_R | PF_W)) == PF_R &&
            offset < header->p_filesz)
            return header->p_filesz - offset;
    }
    return 0;
}

/* NULL unless it is a whole string in one of the module's read-only segments. */
static const char *constant_at(const struct module *module, uintptr_t address)
{
    size_t room = constant_room(module, address);
    return room && memchr((const char *)address, 0, room) ? (const char *)address : NULL;
}

/* This may be any constant. A program's AddressSanitizer would object to a string function here. */
UNSANITIZED static bool is_hash(const struct module *module, uintptr_t address)
{
    const volatile char *text = (const volatile char *)address;
    if (constant_room(module, address) <= HASH_DIGITS)
        return false;
    for (size_t i = 0; i < HASH_DIGITS; i++) {
        if ((text[i] < '0' || text[i] > '9') && (text[i] < 'a' || text[i] > 'f'))
            return false;
    }
    return text[HASH_DIGITS] == '\0';
}

/* Adds a file name and a source, each with its NUL. */
static void note_entry(const struct module *module, struct entry entry, struct text *candidates)
{
    if (!is_hash(module, entry.hash))
        return;
    const char *hash = (const char *)entry.hash;
    const char *part = constant_at(module, entry.module);
    const char *name = constant_at(module, entry.name);
    const char *source = constant_at(module, entry.source);
    if (part && name && source) {
        text_printf(candidates, "%s--%s_%s.bin%c", part, name, hash, '\0');
        text_append(candidates, source, strlen(source) + 1);
    }
}

/* It reads across other people's variables, which is no error of theirs. */
UNSANITIZED static void scan_range(const struct module *module, uintptr_t start, uintptr_t end,
                                   struct text *candidates)
{
    for (uintptr_t at = ROUND_UP(start, sizeof at); at + sizeof(struct entry) <= end;
         at += sizeof at) {
        const volatile struct entry *entry = (const volatile struct entry *)at;
        if (module_holds(module, entry->hash) && entry->in_use &&
            !module_holds(module, entry->in_use))
            note_entry(module,
                       (struct entry){entry->module, entry->name, entry->source, entry->hash, 0},
                       candidates);
    }
}

/* Programs put guard pages among their variables. Returns the first such address, or `end`. */
static uintptr_t end_of_readable(uintptr_t start, uintptr_t end)
{
    while (start < end && memory_is_readable(start, 1))
        start = ROUND_UP(start + 1, SMALLEST_PAGE);
    return MIN(start, end);
}

/* Every module is searched, since bindings link OpenCV into libraries of any name. */
static bool scan_module(const struct module *module, void *candidates)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
            continue;
        uintptr_t start = module->bias + header->p_vaddr;
        /* Older versions fill their entries at start-up, so the zeroed part counts too. */
        uintptr_t end = start + MIN(header->p_memsz, header->p_filesz + (4U << 20));
        while (start < end) {
            uintptr_t stop = end_of_readable(start, end);
            scan_range(module, start, stop, candidates);
            start = ROUND_UP(stop + 1, SMALLEST_PAGE);
        }
    }
    return false;
}

/* A record in the file is the two sizes, then the options, then the binary. */
static bool file_holds(const char *path, const struct binary_identity *binary, const char *options)
{
    SCOPED_TEXT(file);
    SCOPED_TEXT(start);
    const uint32_t sizes[] = {(uint32_t)strlen(options), (uint32_t)binary->size};
    text_append(&start, sizes, sizeof sizes);
    text_add(&start, options);
    if (start.failed || !file_read(path, &file, NULL))
        return false;
    const char *found = memmem(file.data, file.length, start.data, start.length);
    return found && (size_t)(found - file.data) + start.length + binary->size <= file.length &&
           hash_bytes(0, found + start.length, binary->size) == binary->hash;
}

/* OpenCV uses the first of these that exists. */
static bool cache_holds(const char *name, const struct binary_identity *binary, const char *options)
{
    const char *const places[][2] = {
        {secure_getenv("OPENCV_OPENCL_CACHE_DIR"), "*"},
        {secure_getenv("XDG_CACHE_HOME"), "opencv/*/opencl_cache/*"},
        {secure_getenv("HOME"), ".cache/opencv/*/opencl_cache/*"},
        {"/var/tmp", "opencv/*/opencl_cache/*"},
        {"/tmp", "opencv/*/opencl_cache/*"},
    };
    bool is_held = false;
    for (size_t place = 0; place < COUNT_OF(places) && !is_held; place++) {
        SCOPED_TEXT(pattern);
        glob_t files;
        text_printf(&pattern, "%s/%s", places[place][1], name);
        if (!places[place][0] || !file_find(places[place][0], text_string(&pattern), &files))
            continue;
        for (size_t i = 0; i < files.gl_pathc && !is_held; i++)
            is_held = file_holds(files.gl_pathv[i], binary, options);
        globfree(&files);
    }
    return is_held;
}

/* The source is in one of OpenCV's libraries. */
static void find_source(const struct binary_identity *binary, const char *options,
                        struct text *found)
{
    SCOPED_TEXT(candidates);
    modules_search(scan_module, &candidates);
    for (size_t at = 0; !candidates.failed && at < candidates.length && found->length == 0;) {
        const char *name = candidates.data + at;
        const char *source = name + strlen(name) + 1;
        if (cache_holds(name, binary, options))
            text_add(found, source);
        at += strlen(name) + strlen(source) + 2;
    }
}

/* Its cache says nothing about headers, so none is looked for. */
const struct source_tree *recover_from_opencv(struct arena *arena, const struct build *build,
                                              const struct binary_identity *binary)
{
    struct text found = {0};
    find_source(binary, build->options, &found);
    const char *source = arena_adopt(arena, &found);
    return source && *source ? source_tree_read(arena, source, build->options, NULL, NULL) : NULL;
}
