#include "runtime/modules.h"

#include "runtime/host.h"
#include "runtime/locks.h"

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
        /* musl gives the executable the name that it was started by. */
        .path = info->dlpi_name && search->position > 0 ? info->dlpi_name : "",
        .bias = info->dlpi_addr,
        .start = UINTPTR_MAX,
        .headers = info->dlpi_phdr,
        .header_count = info->dlpi_phnum,
        .position = search->position,
        .loads = info->dlpi_adds + 1, /* musl starts at 0, which must mean "never searched" */
        .unloads = info->dlpi_subs,
    };
    search->position++;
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
    RUN_ONCE(find_self);
    return &self;
}

bool module_has_code_at(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X) &&
            address - module->bias - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

const void *module_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->header_count; i++) {
        if (module->headers[i].p_type == type)
            return (const void *)(module->bias + module->headers[i].p_vaddr);
    }
    return NULL;
}

uintptr_t module_value(const struct module *module, long tag)
{
    const ElfW(Dyn) *entry = module_segment(module, PT_DYNAMIC);
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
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
