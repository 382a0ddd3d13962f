#include "shimreport/commands/abi.h"

#include "base/base.h"

#include <elf.h>
#include <unistd.h>

enum {
    MOST_INTERPRETERS = 8,
    SCRIPT_HEAD_SIZE = 256, /* as much as Linux reads */
};

/* The words after #!, or NULL if the file is not a script. */
static char **interpreter_of(struct pool *pool, const char *path)
{
    char head[SCRIPT_HEAD_SIZE + 1] = "";
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return NULL;
    bool is_script = read(descriptor, head, SCRIPT_HEAD_SIZE) > 2 && starts_with(head, "#!");
    close(descriptor);
    head[strcspn(head, "\n")] = '\0';
    char **words = NULL;
    return is_script && g_shell_parse_argv(head + 2, NULL, &words, NULL)
               ? pool_keep(pool, words, (GDestroyNotify)g_strfreev)
               : NULL;
}

/* The command that env would run. NULL if it has none, or if its options could hide which. */
static char *const *command_of_env(char *const *words)
{
    for (words++; *words; words++) {
        bool is_assignment = strchr(*words, '=') && **words != '-';
        if (starts_with(*words, "PATH="))
            return NULL;
        if (!is_assignment && strcmp(*words, "-S") != 0 && strcmp(*words, "--") != 0)
            return **words == '-' ? NULL : words;
    }
    return NULL;
}

struct command_abi abi_of_command(struct pool *pool, char *const *command)
{
    struct command_abi found = {0};
    for (size_t i = 0; command && i < MOST_INTERPRETERS; i++) {
        const char *path = pool_keep(pool, g_find_program_in_path(command[0]), g_free);
        struct abi abi = abi_of_file(path);
        if (abi.c_library == LIBC_UNKNOWN) {
            command = interpreter_of(pool, path);
            continue;
        }
        found.first = found.first.path ? found.first : abi;
        found.program = abi;
        command = strcmp(base_name(path), "env") == 0 ? command_of_env(command) : NULL;
    }
    return found;
}

bool abi_same_architecture(struct abi a, struct abi b)
{
    return a.machine == b.machine && a.bits == b.bits;
}

static const char *architecture_of(struct pool *pool, struct abi abi)
{
    switch (abi.machine) {
    case EM_X86_64:
        return abi.bits == 64 ? "x86-64" : "x32";
    case EM_386:
        return "32-bit x86";
    case EM_AARCH64:
        return "aarch64";
    case EM_ARM:
        return "32-bit Arm";
    case EM_RISCV:
        return "RISC-V";
    default:
        return pool_printf(pool, "ELF machine %u", abi.machine);
    }
}

const char *abi_describe(struct pool *pool, struct abi abi)
{
    const char *c_library = abi.c_library == LIBC_GLIBC  ? "glibc"
                            : abi.c_library == LIBC_MUSL ? "musl"
                                                         : "another C library";
    return pool_printf(pool, "%s on %s", c_library, architecture_of(pool, abi));
}
