/* Reads a loaded module's dynamic symbols and their versions, without disturbing dlerror(). */
#pragma once

#include "runtime/modules.h"

struct symbol {
    void *address; /* NULL if there is no such symbol */
    size_t size;
};

/* A function or variable that the module itself defines and exports. */
struct symbol module_symbol(const struct module *module, const char *name);
/* The name of the symbol that the module exports at this address, which there must be. */
const char *module_name_at(const struct module *module, uintptr_t address);
/* Whether `user` was linked with `library`, and asks for its own versions of its symbols. */
bool module_needs_versions_of(const struct module *user, const struct module *library);
bool module_has_versions(const struct module *module);
/* The first definition in any module. */
struct symbol modules_symbol(const char *name);
