/* What the dynamic linker would make of a file. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

enum c_library {
    LIBC_UNKNOWN, /* the file cannot be read, or is not ELF */
    LIBC_STATIC,
    LIBC_GLIBC,
    LIBC_MUSL,
    LIBC_OTHER,
};

struct abi {
    const char *path;
    enum c_library c_library;
    unsigned machine; /* EM_AARCH64, say */
    unsigned bits;
};

struct abi abi_of_file(const char *path);

struct elf_file {
    const char *architecture; /* such as "aarch64" or "armhf"; NULL if it is not an ELF file */
    const char *interpreter;  /* its dynamic linker; NULL for a library or a static program */
};

/* -1 for any other kind: reading a pipe could wait for ever, or take a command's input. */
int open_regular_file(const char *path);

struct elf_file elf_file_read(struct pool *pool, const char *path);
/* Whether it exports any of the symbols, which end with NULL. */
bool elf_file_exports(const char *path, const char *const *symbols);
