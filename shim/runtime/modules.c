#include "runtime/modules.h"

#include "runtime/locks.h"

#include <pthread.h>

/* Starts at 1, so that a zeroed cache is out of date. */
_Atomic unsigned modules_epoch = 1;

struct search {
    bool (*visit)(const struct module *module, void *context);
    void *context;
    size_t position;
};

static int visit_loaded(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct module module = {
        .path = info->dlpi_name ? info->dlpi_name : "",
        .bias = info->dlpi_addr,
        .start = UINTPTR_MAX,
        .headers = info->dlpi_phdr,
        .header_count = info->dlpi_phnum,
        .position = search->position++,
        .loads = info->dlpi_adds,
        .unloads = info->dlpi_subs,
    };
    for (size_t i = 0; i < module.header_count; i++) {
        const ElfW(Phdr) *header = &module.headers[i];
        if (header->p_type == PT_LOAD) {
            module.start = MIN(module.start, module.bias + header->p_vaddr);
            module.end = module.bias + header->p_vaddr + header->p_memsz;
        }
    }
    return search->visit(&module, search->context);
}

bool modules_search(bool (*visit)(const struct module *module, void *context), void *context)
{
    /* Keeps fork() from copying the dynamic linker's own lock while we hold it. */
    SCOPED_LOCK(LOCK_MODULES);
    return dl_iterate_phdr(visit_loaded, &(struct search){visit, context, 0}) != 0;
}

static bool keep_if_holding_start(const struct module *module, void *context)
{
    struct module *wanted = context;
    if (!module_holds(module, wanted->start))
        return false;
    *wanted = *module;
    return true;
}

bool module_at(uintptr_t address, struct module *module)
{
    *module = (struct module){.path = "", .start = address};
    return modules_search(keep_if_holding_start, module);
}

static struct module self;

static void find_self(void)
{
    module_at((uintptr_t)&self, &self);
}

const struct module *module_self(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_self);
    return &self;
}

const void *module_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->header_count; i++) {
        if (module->headers[i].p_type == type)
            return (const void *)(module->bias + module->headers[i].p_vaddr);
    }
    return NULL;
}

const void *module_table(const struct module *module, long tag)
{
    const ElfW(Dyn) *entry = module_segment(module, PT_DYNAMIC);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The dynamic linker relocates these in place, except in read-only sections. */
        uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(module_holds(module, address) ? address : address + module->bias);
    }
    return NULL;
}

struct lookup {
    const char *name;
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Versym) * versions;
};

static bool is_definition(const struct lookup *lookup, uint32_t index)
{
    const ElfW(Versym) superseded = 0x8000;
    const ElfW(Sym) *symbol = &lookup->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF32_ST_TYPE(symbol->st_info) <= STT_FUNC &&
           !(lookup->versions && (lookup->versions[index] & superseded)) &&
           strcmp(lookup->names + symbol->st_name, lookup->name) == 0;
}

static uint32_t find_by_gnu_hash(const struct lookup *lookup, const uint32_t *table)
{
    uint32_t bucket_count = table[0];
    uint32_t first_symbol = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chain = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = lookup->name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0; index++) {
        if (is_definition(lookup, index))
            return index;
        if (chain[index - first_symbol] & 1)
            break;
    }
    return 0;
}

static uint32_t find_by_sysv_hash(const struct lookup *lookup, const uint32_t *table)
{
    uint32_t bucket_count = table[0];
    const uint32_t *buckets = table + 2;
    const uint32_t *chain = buckets + bucket_count;
    uint32_t hash = 0;
    for (const char *letter = lookup->name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ ((hash >> 24) & 0xF0)) & 0x0FFFFFFF;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index != 0 && !is_definition(lookup, index))
        index = chain[index];
    return index;
}

struct symbol module_symbol(const struct module *module, const char *name)
{
    struct lookup lookup = {name, module_table(module, DT_SYMTAB), module_table(module, DT_STRTAB),
                            module_table(module, DT_VERSYM)};
    const uint32_t *gnu = module_table(module, DT_GNU_HASH);
    const uint32_t *sysv = module_table(module, DT_HASH);
    if (!lookup.symbols || !lookup.names || !(gnu || sysv))
        return (struct symbol){0};
    uint32_t index = gnu ? find_by_gnu_hash(&lookup, gnu) : find_by_sysv_hash(&lookup, sysv);
    if (index == 0)
        return (struct symbol){0};
    const ElfW(Sym) *symbol = &lookup.symbols[index];
    return (struct symbol){(void *)(module->bias + symbol->st_value), symbol->st_size};
}

const char *module_name_at(const struct module *module, uintptr_t address)
{
    const ElfW(Sym) *symbol = module_table(module, DT_SYMTAB);
    while (symbol->st_shndx == SHN_UNDEF || module->bias + symbol->st_value != address)
        symbol++;
    return (const char *)module_table(module, DT_STRTAB) + symbol->st_name;
}

bool module_has_versions(const struct module *module)
{
    return module_table(module, DT_VERDEF) != NULL;
}

bool module_needs_versions_of(const struct module *user, const struct module *library)
{
    /* A library's first version is named after the library itself. */
    const ElfW(Verdef) *own = module_table(library, DT_VERDEF);
    if (!own)
        return false;
    const ElfW(Verdaux) *own_name = (const void *)((const char *)own + own->vd_aux);
    const char *name = (const char *)module_table(library, DT_STRTAB) + own_name->vda_name;
    const char *strings = module_table(user, DT_STRTAB);
    for (const ElfW(Verneed) *need = module_table(user, DT_VERNEED); need;
         need = need->vn_next ? (const void *)((const char *)need + need->vn_next) : NULL) {
        if (strcmp(strings + need->vn_file, name) == 0)
            return true;
    }
    return false;
}

struct symbol_search {
    const char *name;
    struct symbol found;
};

static bool look_up_in(const struct module *module, void *context)
{
    struct symbol_search *search = context;
    search->found = module_symbol(module, search->name);
    return search->found.address != NULL;
}

struct symbol modules_symbol(const char *name)
{
    struct symbol_search search = {.name = name};
    modules_search(look_up_in, &search);
    return search.found;
}

size_t module_build_id(const struct module *module, uint8_t *id, size_t capacity)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        const char *notes = (const char *)(module->bias + header->p_vaddr);
        size_t align = header->p_align == 8 ? 8 : 4;
        size_t at = 0;
        while (header->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= header->p_memsz) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t contents = ROUND_UP(at + sizeof *note + note->n_namesz, align);
            at = ROUND_UP(contents + note->n_descsz, align);
            if (at <= header->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= capacity) {
                memcpy(id, notes + contents, note->n_descsz);
                return note->n_descsz;
            }
        }
    }
    return 0;
}
