#include "shimreport/commands/abi.h"

#include "base/base.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum {
    MOST_INTERPRETERS = 8,
    SCRIPT_HEAD_SIZE = 256, /* as much as Linux reads */
};

/* From the name of a dynamic linker, or of the C library itself. */
static enum c_library c_library_named(const char *path)
{
    static const struct {
        const char *pattern;
        enum c_library c_library;
    } names[] = {
        {"ld-musl-*", LIBC_MUSL},     {"libc.musl-*", LIBC_MUSL}, {"libc.so", LIBC_MUSL},
        {"ld-linux*", LIBC_GLIBC},    {"ld-2.*.so", LIBC_GLIBC},  {"libc.so.6", LIBC_GLIBC},
        {"ld64.so.*", LIBC_GLIBC},    {"ld.so*", LIBC_GLIBC},     {"ld-uClibc*", LIBC_OTHER},
        {"ld64-uClibc*", LIBC_OTHER}, {"linker*", LIBC_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (g_pattern_match_simple(names[i].pattern, base_name(path)))
            return names[i].c_library;
    }
    return LIBC_UNKNOWN;
}

static enum c_library c_library_in_interpreter(Elf *elf, const GElf_Phdr *header)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_BYTE);
    g_autofree char *path = data ? g_strndup(data->d_buf, data->d_size) : NULL;
    return path ? c_library_named(path) : LIBC_UNKNOWN;
}

/* A library has no interpreter, but needs its C library. */
static enum c_library c_library_needed(Elf *elf)
{
    enum c_library found = LIBC_UNKNOWN;
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; !found && gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            const char *name =
                entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
            found = name ? c_library_named(name) : LIBC_UNKNOWN;
        }
    }
    return found;
}

static enum c_library c_library_of(Elf *elf, const char *path)
{
    GElf_Phdr header;
    if (!gelf_getphdr(elf, 0, &header))
        return LIBC_UNKNOWN;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_INTERP)
            return c_library_in_interpreter(elf, &header);
    }
    /* The dynamic linker can be run as a command, and looks like a static program. */
    enum c_library found = c_library_needed(elf) ?: c_library_named(path);
    return found ?: LIBC_STATIC;
}

/* Reading a pipe or a device could wait for ever, or take the command's input. */
static int open_regular(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC)
                                                             : -1;
}

struct abi abi_of_file(const char *path)
{
    struct abi abi = {.path = path};
    int descriptor = open_regular(path);
    if (descriptor < 0)
        return abi;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header))
        abi = (struct abi){path, c_library_of(elf, path), header.e_machine,
                           gelf_getclass(elf) == ELFCLASS64 ? 64 : 32};
    elf_end(elf);
    close(descriptor);
    return abi;
}

/* The words after #!, or NULL if the file is not a script. */
static char **interpreter_of(struct pool *pool, const char *path)
{
    char head[SCRIPT_HEAD_SIZE + 1] = "";
    int descriptor = open_regular(path);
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
