/* The architecture and the C library that a program or a library was built for. */
#pragma once

#include "shimreport/read/elf_file.h"

/* What a command starts. */
struct command_abi {
    struct abi first;   /* the program, or a script's interpreter */
    struct abi program; /* the same, unless that is env, which goes on to start this one */
    GPtrArray
        *named; /* struct abi: the programs in its arguments and scripts, which it may start */
};

struct command_abi abi_of_command(struct pool *pool, char *const *command);

bool abi_same_architecture(struct abi a, struct abi b);
/* Such as "musl on aarch64". */
const char *abi_describe(struct pool *pool, struct abi abi);
