/*
 * Some functions cannot be intercepted by exporting them: a program that tests a weak reference
 * would then find a function that its driver lacks. Instead, the slot through which a module calls
 * one is rewritten, as the dynamic linker itself does at the first call.
 *
 * Imports are read from the relocation tables in memory. A module is listed before it has been
 * relocated, so nothing is done to one until dlopen() has confirmed that its loading is over. That
 * disturbs dlerror(), and so happens only for a plugin that has an import which is wanted.
 */
#include "intercept/imports.h"

#include "base/text.h"
#include "intercept/linker.h"
#include "runtime/locks.h"
#include "runtime/modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__arm__)
typedef ElfW(Rel) relocation;
enum {
    DATA_TABLE = DT_REL,
    DATA_SIZE = DT_RELSZ,
    RELATIVE_COUNT = DT_RELCOUNT
};
#define SYMBOL_OF ELF32_R_SYM
#else
typedef ElfW(Rela) relocation;
enum {
    DATA_TABLE = DT_RELA,
    DATA_SIZE = DT_RELASZ,
    RELATIVE_COUNT = DT_RELACOUNT
};
#define SYMBOL_OF ELF64_R_SYM
#endif

struct listing {
    const char *prefix;
    bool (*is_wanted)(const char *name);
    struct import_search before;
    struct import_search after;
    struct text imports; /* an array of struct import */
};

static void list_table(struct listing *listing, const struct module *module, bool is_call)
{
    const ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    const char *names = module_table(module, DT_STRTAB);
    const relocation *table = module_table(module, is_call ? DT_JMPREL : DATA_TABLE);
    const relocation *calls = module_table(module, DT_JMPREL);
    size_t count = module_value(module, is_call ? DT_PLTRELSZ : DATA_SIZE) / sizeof *table;
    /* Relative ones come first, are most of the table, and name no symbol. */
    size_t first = is_call ? 0 : module_value(module, RELATIVE_COUNT);
    for (size_t i = first; table && symbols && names && i < count; i++) {
        /* Some linkers count the table of calls as the end of the other. */
        if (!is_call && &table[i] == calls)
            break;
        const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(table[i].r_info)];
        const char *name = names + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF || !starts_with(name, listing->prefix) ||
            !listing->is_wanted(name))
            continue;
        struct import import = {.importer = module->start,
                                .slot = (void **)(module->bias + table[i].r_offset),
                                .is_call = is_call};
        memcpy(import.name, name, strnlen(name, sizeof import.name - 1));
        text_append(&listing->imports, &import, sizeof import);
    }
}

static bool list_module(const struct module *module, void *context)
{
    struct listing *listing = context;
    const struct import_search *before = &listing->before;
    if (module->loads == before->loads && module->unloads == before->unloads)
        return true;
    listing->after = (struct import_search){module->loads, module->unloads, module->position + 1,
                                            before->skips_plugins};
    /* New modules are at the end, unless an old one has gone from before them. */
    if (module->position >= before->modules || module->unloads != before->unloads) {
        list_table(listing, module, true);
        list_table(listing, module, false);
    }
    return IS_GLIBC && before->skips_plugins && module_holds(module, getauxval(AT_BASE));
}

/* What comes before the dynamic linker itself was loaded with the program, and stays. musl
 * lists no module until it is linked, and unloads none. */
static bool is_part_of_the_program(uintptr_t start)
{
    struct module module;
    struct module linker;
    return !IS_GLIBC || (module_at(start, &module) && module_at(getauxval(AT_BASE), &linker) &&
                         module.position <= linker.position);
}

/* Waits for the module to be linked, and keeps it loaded until dlclose(). NULL if it has gone. */
static void *pin(uintptr_t start)
{
    struct module module;
    SCOPED_TEXT(path);
    if (!module_at(start, &module) || module.start != start)
        return NULL;
    text_add(&path, module.path);
    return path.failed
               ? NULL
               : linker_next_dlopen()(path.length ? path.data : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

bool imports_visit(struct import_search *search, const char *prefix,
                   bool (*is_wanted)(const char *name),
                   void (*visit)(const struct import *import, void *context), void *context)
{
    struct listing listing = {prefix, is_wanted, .before = *search, .after = *search};
    modules_search(list_module, &listing);
    bool is_whole = !listing.imports.failed;
    const struct import *imports = (const void *)listing.imports.data;
    for (size_t i = 0; i < listing.imports.length / sizeof *imports; i++) {
        bool stays = is_part_of_the_program(imports[i].importer);
        void *handle = stays || search->skips_plugins ? NULL : pin(imports[i].importer);
        is_whole &= stays || handle;
        if (stays || handle)
            visit(&imports[i], context);
        if (handle)
            linker_next_dlclose(handle);
    }
    text_free(&listing.imports);
    if (is_whole)
        *search = listing.after;
    return is_whole;
}

/* Until the first call, the slot leads back into its own module, and on to the linker. */
static bool is_lazy(const struct import *import, const void *bound)
{
    struct module importer;
    return module_at(import->importer, &importer) && module_holds(&importer, (uintptr_t)bound);
}

void *import_target(const struct import *import)
{
    void *bound = LOAD(*import->slot);
    return is_lazy(import, bound) ? linker_definition(import->name, import->importer) : bound;
}

static bool has_deep_binding;

UNSANITIZED void imports_note_deep_binding(void)
{
    STORE(has_deep_binding, true);
}

bool import_may_lead_straight_to(const struct import *import, const void *function)
{
    void *bound = LOAD(*import->slot);
    return is_lazy(import, bound)
               ? LOAD(has_deep_binding) && !is_part_of_the_program(import->importer)
               : bound && bound == function;
}

/* The dynamic linker protects only the pages that the RELRO segment covers to their end. */
static bool is_protected(const struct module *module, uintptr_t page, uintptr_t page_size)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        uintptr_t start = module->bias + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO)
            return page + page_size > start && page + page_size <= start + header->p_memsz;
    }
    return false;
}

bool import_redirect(const struct import *import, void *target)
{
    struct module importer;
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)import->slot / page_size * page_size;
    if (!module_at(import->importer, &importer) ||
        (!import->is_call && *import->slot != linker_definition(import->name, import->importer)))
        return false;
    bool was_protected = is_protected(&importer, page, page_size);
    SCOPED_LOCK(LOCK_IMPORTS);
    if (was_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    STORE(*import->slot, target);
    if (was_protected)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}

static bool is_expecting = true;

UNSANITIZED void imports_expect_new(void)
{
    STORE(is_expecting, true);
}

bool imports_may_be_new(void)
{
    return LOAD(is_expecting) && __atomic_exchange_n(&is_expecting, false, __ATOMIC_RELAXED);
}
