#include "runtime/symbols.h"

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
