/* What the dynamic linker would make of a file. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

struct elf_file {
    const char *architecture; /* such as "aarch64" or "armhf"; NULL if it is not an ELF file */
    const char *interpreter;  /* its dynamic linker; NULL for a library or a static program */
};

struct elf_file elf_file_read(struct pool *pool, const char *path);
/* Whether it exports any of the symbols, which end with NULL. */
bool elf_file_exports(const char *path, const char *const *symbols);
