/* Only segments are read, as by the dynamic linker. OpenWrt's files have no section headers. */
#include "shimreport/read/elf_file.h"

#include "base/base.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

int open_regular_file(const char *path)
{
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC)
                                                             : -1;
}

/* Mapped, so that only the pages that are read come from the disk. */
static Elf *open_elf(const char *path)
{
    int descriptor = open_regular_file(path);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf)
        elf_cntl(elf, ELF_C_FDDONE);
    close(descriptor);
    return elf;
}

static const char *architecture_of(struct pool *pool, const GElf_Ehdr *header)
{
    switch (header->e_machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_386:
        return "i386";
    case EM_AARCH64:
        return "aarch64";
    case EM_ARM:
        return header->e_flags & EF_ARM_ABI_FLOAT_SOFT ? "armel" : "armhf";
    case EM_RISCV:
        return header->e_ident[EI_CLASS] == ELFCLASS64 ? "riscv64" : "riscv32";
    default:
        return pool_printf(pool, "ELF machine %u", header->e_machine);
    }
}

static Elf_Data *segment_of(Elf *elf, GElf_Word kind, Elf_Type type)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == kind)
            return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, type);
    }
    return NULL;
}

/* NULL if no whole string starts there. */
static const char *string_in(const Elf_Data *strings, GElf_Xword offset)
{
    if (!strings || offset >= strings->d_size)
        return NULL;
    const char *start = (const char *)strings->d_buf + offset;
    return memchr(start, '\0', strings->d_size - offset) ? start : NULL;
}

static const char *interpreter_of(Elf *elf)
{
    return string_in(segment_of(elf, PT_INTERP, ELF_T_BYTE), 0);
}

static GElf_Xword dynamic_value(Elf *elf, GElf_Sxword tag)
{
    Elf_Data *entries = segment_of(elf, PT_DYNAMIC, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

/* The table whose address has that tag. It ends after `most` bytes, or with its segment. */
static Elf_Data *dynamic_table(Elf *elf, GElf_Sxword tag, GElf_Xword most, Elf_Type type)
{
    GElf_Addr address = dynamic_value(elf, tag);
    GElf_Phdr segment;
    for (int i = 0; address && gelf_getphdr(elf, i, &segment); i++) {
        GElf_Addr skipped = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && skipped < segment.p_filesz)
            return elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + skipped),
                                        MIN(most, segment.p_filesz - skipped), type);
    }
    return NULL;
}

static Elf_Data *dynamic_names(Elf *elf)
{
    return dynamic_table(elf, DT_STRTAB, dynamic_value(elf, DT_STRSZ), ELF_T_BYTE);
}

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

/* A library has no interpreter, but needs its C library. */
static enum c_library c_library_needed(Elf *elf)
{
    const Elf_Data *names = dynamic_names(elf);
    Elf_Data *entries = segment_of(elf, PT_DYNAMIC, ELF_T_DYN);
    enum c_library found = LIBC_UNKNOWN;
    GElf_Dyn entry;
    for (int i = 0; !found && gelf_getdyn(entries, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? string_in(names, entry.d_un.d_val) : NULL;
        found = name ? c_library_named(name) : LIBC_UNKNOWN;
    }
    return found;
}

static enum c_library c_library_of(Elf *elf, const char *path)
{
    if (!gelf_getphdr(elf, 0, &(GElf_Phdr){0}))
        return LIBC_UNKNOWN;
    const char *interpreter = interpreter_of(elf);
    if (interpreter)
        return c_library_named(interpreter);
    /* The dynamic linker can be run as a command, and looks like a static program. */
    enum c_library found = c_library_needed(elf) ?: c_library_named(path);
    return found ?: LIBC_STATIC;
}

struct abi abi_of_file(const char *path)
{
    g_autoptr(Elf) elf = open_elf(path);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return (struct abi){.path = path};
    return (struct abi){path, c_library_of(elf, path), header.e_machine,
                        gelf_getclass(elf) == ELFCLASS64 ? 64 : 32};
}

struct elf_file elf_file_read(struct pool *pool, const char *path)
{
    g_autoptr(Elf) elf = open_elf(path);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return (struct elf_file){0};
    return (struct elf_file){architecture_of(pool, &header),
                             pool_keep(pool, g_strdup(interpreter_of(elf)), g_free)};
}

static bool defines(Elf *elf, const Elf_Data *names, const char *wanted)
{
    /* Nearly every file is ruled out by its names alone, which is many times quicker. */
    if (!memmem(names->d_buf, names->d_size, wanted, strlen(wanted) + 1))
        return false;
    /* No tag tells the table's length. What follows it soon has an entry without a name. */
    Elf_Data *symbols = dynamic_table(elf, DT_SYMTAB, UINT64_MAX, ELF_T_SYM);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = string_in(names, symbol.st_name);
        if (!name || strcmp(name, wanted) == 0)
            return name && symbol.st_shndx != SHN_UNDEF;
    }
    return false;
}

bool elf_file_exports(const char *path, const char *const *symbols)
{
    g_autoptr(Elf) elf = open_elf(path);
    const Elf_Data *names = elf ? dynamic_names(elf) : NULL;
    for (const char *const *symbol = symbols; names && *symbol; symbol++) {
        if (defines(elf, names, *symbol))
            return true;
    }
    return false;
}
