#include "shimreport/commands/abi.h"

#include "base/base.h"

#include <elf.h>
#include <unistd.h>

enum {
    MOST_INTERPRETERS = 8,
    SCRIPT_HEAD_SIZE = 256, /* as much as Linux reads */
    WRAPPER_SIZE = 16 * 1024,
};

/* The text at the start of a file. It is empty if that cannot be read. */
static char *head_of(struct pool *pool, const char *path, size_t size)
{
    char *head = pool_keep(pool, g_malloc0(size + 1), g_free);
    int descriptor = open_regular_file(path);
    if (descriptor >= 0) {
        if (read(descriptor, head, size) < 0)
            *head = '\0';
        close(descriptor);
    }
    return head;
}

/* The words after #!, or NULL if the file is not a script. */
static char **interpreter_of(struct pool *pool, const char *path)
{
    char *head = head_of(pool, path, SCRIPT_HEAD_SIZE);
    head[strcspn(head, "\n")] = '\0';
    char **words = NULL;
    return starts_with(head, "#!") && g_shell_parse_argv(head + 2, NULL, &words, NULL)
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

/* A library may be executable too, but has no interpreter. */
static void add_if_program(struct pool *pool, GPtrArray *named, const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (!path || !elf_file_read(pool, path).interpreter)
        return;
    struct abi *abi = POOL_NEW(pool, struct abi);
    *abi = abi_of_file(pool_keep(pool, g_steal_pointer(&path), g_free));
    g_ptr_array_add(named, abi);
}

/* A script often finds its program beside itself, as in "$HERE/bin/app". `folder` may be NULL. */
static void add_programs_in(struct pool *pool, GPtrArray *named, const char *text,
                            const char *folder)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n\"'`;&|()[]<>=,", 0);
    for (char **word = words; *word; word++) {
        add_if_program(pool, named, *word);
        const char *rest = folder ? strchr(*word, '/') : NULL;
        g_autofree char *beside = rest ? g_strconcat(folder, rest, NULL) : NULL;
        if (beside)
            add_if_program(pool, named, beside);
    }
}

/* It is a guess: wrappers such as timeout and scripts cannot be followed, only read. */
static GPtrArray *programs_named_by(struct pool *pool, char *const *command)
{
    GPtrArray *named = pool_list(pool);
    for (char *const *word = command; *word; word++) {
        add_if_program(pool, named, *word);
        add_programs_in(pool, named, *word, NULL);
        g_autofree char *path = g_find_program_in_path(*word) ?: g_strdup(*word);
        if (!g_str_has_suffix(path, ".sh") && !interpreter_of(pool, path))
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        add_programs_in(pool, named, head_of(pool, path, WRAPPER_SIZE), folder);
    }
    return named;
}

struct command_abi abi_of_command(struct pool *pool, char *const *command)
{
    struct command_abi found = {.named = programs_named_by(pool, command)};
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
