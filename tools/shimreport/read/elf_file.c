#include "shimreport/read/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Mapped, so that only the pages that are read come from the disk. */
static Elf *open_elf(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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

static const char *interpreter_of(struct pool *pool, Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP && segment.p_offset < size)
            return pool_printf(pool, "%.*s", (int)MIN(size - segment.p_offset, PATH_MAX),
                               bytes + segment.p_offset);
    }
    return NULL;
}

struct elf_file elf_file_read(struct pool *pool, const char *path)
{
    g_autoptr(Elf) elf = open_elf(path);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return (struct elf_file){0};
    return (struct elf_file){architecture_of(pool, &header), interpreter_of(pool, elf)};
}

static bool table_defines(Elf *elf, Elf_Scn *table, size_t names_section, const char *wanted)
{
    /* Nearly every file is ruled out by its names alone, which is many times quicker. */
    const Elf_Data *names = elf_getdata(elf_getscn(elf, names_section), NULL);
    if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, wanted, strlen(wanted) + 1))
        return false;
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF &&
            g_strcmp0(elf_strptr(elf, names_section, symbol.st_name), wanted) == 0)
            return true;
    }
    return false;
}

bool elf_file_exports(const char *path, const char *const *symbols)
{
    g_autoptr(Elf) elf = open_elf(path);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (const char *const *symbol = symbols; *symbol; symbol++) {
            if (table_defines(elf, section, header.sh_link, *symbol))
                return true;
        }
    }
    return false;
}
