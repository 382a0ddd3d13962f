/* The architecture and the C library that a program or a library was built for. */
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

/* What a command starts. */
struct command_abi {
    struct abi first;   /* the program, or a script's interpreter */
    struct abi program; /* the same, unless that is env, which goes on to start this one */
};

struct command_abi abi_of_command(struct pool *pool, char *const *command);

bool abi_same_architecture(struct abi a, struct abi b);
/* Such as "musl on aarch64". */
const char *abi_describe(struct pool *pool, struct abi abi);
