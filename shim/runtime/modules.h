/*
 * The executable and libraries that are loaded, read from their ELF headers in memory. Unlike
 * dlsym() and dladdr(), nothing here disturbs dlerror() or keeps a library loaded.
 */
#pragma once

#include "base/base.h"

#include <link.h>

struct module {
    const char *path; /* empty for the executable */
    uintptr_t bias;   /* run-time address minus link-time address */
    uintptr_t start;
    uintptr_t end;
    const ElfW(Phdr) * headers;
    size_t header_count;
    size_t position; /* in load order */
    /* How many modules the process had loaded and unloaded when this one was visited. */
    unsigned long long loads;
    unsigned long long unloads;
};

/* Visits modules in load order until `visit` returns true. It must not call this again. */
bool modules_search(bool (*visit)(const struct module *module, void *context), void *context);
bool module_at(uintptr_t address, struct module *module);
/* The shim itself. */
const struct module *module_self(void);

static inline bool module_holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

bool module_has_code_at(const struct module *module, uintptr_t address);

/* The memory of the first segment of a type, such as PT_DYNAMIC, or NULL. */
const void *module_segment(const struct module *module, uint32_t type);
/* The number in a dynamic entry such as DT_STRSZ, or 0. */
uintptr_t module_value(const struct module *module, long tag);
/* The table that a dynamic entry such as DT_SYMTAB points to, or NULL. */
const void *module_table(const struct module *module, long tag);
/* Copies the GNU build id and returns its size, which is 0 if there is none. */
size_t module_build_id(const struct module *module, uint8_t *id, size_t capacity);

/* Changes whenever a library may have been unloaded: addresses cached before then are suspect. */
extern _Atomic unsigned modules_epoch;
