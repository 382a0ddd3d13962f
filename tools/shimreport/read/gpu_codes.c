#include "shimreport/read/gpu_codes.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define DAMAGED "the file is damaged"

GArray *gpu_codes_new(struct pool *pool)
{
    return pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(struct gpu_code)),
                     (GDestroyNotify)g_array_unref);
}

struct collection {
    GArray *codes;
    size_t containers_before;
};

static void collect(const struct gpu_code *code, void *context)
{
    struct collection *collection = context;
    struct gpu_code numbered = *code;
    numbered.container += collection->containers_before;
    g_array_append_val(collection->codes, numbered);
}

static const char *read_fatbin(const void *bytes, size_t size, GArray *codes)
{
    struct collection collection = {
        codes, codes->len ? g_array_index(codes, struct gpu_code, codes->len - 1).container : 0};
    const char *problem = fatbin_visit(bytes, size, collect, &collection);
    g_autofree char *text =
        problem ? g_strconcat("its CUDA code is damaged: ", problem, NULL) : NULL;
    return g_intern_string(text);
}

/* The capability moved within the flags when the format's version went to 8. */
static void add_cubin(const GElf_Ehdr *header, GArray *codes)
{
    unsigned shift = header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
    struct gpu_code code = {CODE_CUBIN, header->e_flags >> shift & 0xFF, .container = 1};
    g_array_append_val(codes, code);
}

static const char *read_elf(Elf *elf, GArray *codes)
{
    GElf_Ehdr header;
    size_t names;
    size_t count;
    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0 ||
        elf_getshdrnum(elf, &count) != 0 || (header.e_shoff != 0 && count == 0))
        return DAMAGED " or cut short";
    if (header.e_machine == EM_CUDA)
        add_cubin(&header, codes);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr about;
        const char *name =
            gelf_getshdr(section, &about) ? elf_strptr(elf, names, about.sh_name) : NULL;
        /* Relocatable code counts only until it has been linked. */
        bool is_code = name && (strcmp(name, ".nv_fatbin") == 0 ||
                                (header.e_type == ET_REL && strcmp(name, "__nv_relfatbin") == 0));
        const Elf_Data *data = is_code ? elf_rawdata(section, NULL) : NULL;
        const char *problem =
            data && data->d_buf ? read_fatbin(data->d_buf, data->d_size, codes) : NULL;
        if (problem || (is_code && !data))
            return problem ? problem : DAMAGED;
    }
    return NULL;
}

static const char *read_archive(int descriptor, Elf *archive, GArray *codes)
{
    const char *problem = NULL;
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; !problem && (member = elf_begin(descriptor, command, archive));
         elf_end(member)) {
        problem = elf_kind(member) == ELF_K_ELF ? read_elf(member, codes) : NULL;
        command = elf_next(member);
    }
    return problem;
}

static const char *read_any(int descriptor, Elf *elf, GArray *codes)
{
    size_t size = 0;
    const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
    if (elf_kind(elf) == ELF_K_ELF)
        return read_elf(elf, codes);
    if (elf_kind(elf) == ELF_K_AR)
        return read_archive(descriptor, elf, codes);
    if (bytes && size >= 4 && memcmp(bytes, "\x50\xED\x55\xBA", 4) == 0)
        return read_fatbin(bytes, size, codes);
    return !elf || (bytes && size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0)
               ? DAMAGED " or cut short"
               : "not a program, library or fat binary";
}

const char *gpu_codes_read(const char *path, GArray *codes)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return g_strerror(errno);
    elf_version(EV_CURRENT);
    bool is_regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    Elf *elf = is_regular ? elf_begin(descriptor, ELF_C_READ_MMAP, NULL) : NULL;
    const char *problem = is_regular ? read_any(descriptor, elf, codes) : "not a regular file";
    elf_end(elf);
    close(descriptor);
    if (problem)
        g_array_set_size(codes, 0);
    return problem || codes->len > 0 ? problem : "it holds no CUDA code";
}
