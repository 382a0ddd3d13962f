#include "shimreport/doctor/libraries.h"

#include "base/files.h"
#include "shimreport/read/elf_file.h"

#include <unistd.h>

#define SYMBOLS(...)      \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }

static char *kept(struct checkup *checkup, char *text)
{
    return pool_keep(checkup->pool, text, g_free);
}

bool is_closed(const char *path)
{
    return access(path, R_OK) != 0 && errno == EACCES;
}

bool is_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool is_new_file(struct pool *pool, GHashTable *seen, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           g_hash_table_add(seen, (char *)pool_printf(pool, "%jx %jx", (uintmax_t)status.st_dev,
                                                      (uintmax_t)status.st_ino));
}

static void add_folder(struct checkup *checkup, GPtrArray *folders, const char *folder)
{
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(folders, kept(checkup, g_canonicalize_filename(folder, NULL)));
}

static void add_matches(struct checkup *checkup, GPtrArray *folders, const char *under,
                        const char *pattern)
{
    glob_t found;
    if (!file_find(under, pattern, &found))
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_folder(checkup, folders, found.gl_pathv[i]);
    globfree(&found);
}

static void add_listed(struct checkup *checkup, GPtrArray *folders, const char *list,
                       const char *separators)
{
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", separators, 0);
    for (char **name = names; *name; name++)
        add_folder(checkup, folders, *name);
}

GPtrArray *library_path_folders(struct checkup *checkup)
{
    GPtrArray *folders = pool_list(checkup->pool);
    add_listed(checkup, folders, g_getenv("LD_LIBRARY_PATH"), ":;");
    return folders;
}

/* Of ldconfig's lines, only those that name a folder matter here. */
static void add_configured(struct checkup *checkup, GPtrArray *folders, const char *pattern)
{
    glob_t files;
    if (!file_find("/etc", pattern, &files))
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        SCOPED_TEXT(lines);
        if (file_read(files.gl_pathv[i], &lines, NULL))
            add_listed(checkup, folders, text_string(&lines), "\n");
    }
    globfree(&files);
}

static GPtrArray *usual_folders(struct checkup *checkup)
{
    static const char *const patterns[] = {
        "usr/lib*",      "usr/lib*/*",     "usr/lib/*-linux-*/*", "lib*",
        "lib/*-linux-*", "usr/local/lib*", "usr/local/lib*/*",    "opt/*",
        "opt/*/lib*",    "vendor/lib*",    "vendor/lib*/egl",     "system/vendor/lib*"};
    GPtrArray *folders = library_path_folders(checkup);
    for (char **folder = checkup->library_folders; folder && *folder; folder++) {
        add_folder(checkup, folders, *folder);
        add_matches(checkup, folders, *folder, "*");
    }
    add_configured(checkup, folders, "ld.so.conf");
    add_configured(checkup, folders, "ld.so.conf.d/*.conf");
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        add_matches(checkup, folders, "/.", patterns[i]);
    return folders;
}

static void add_files(struct checkup *checkup, const GPtrArray *folders)
{
    GHashTable *seen = pool_table(checkup->pool);
    FOR_EACH (char, folder, folders) {
        glob_t found;
        if (!is_new_file(checkup->pool, seen, folder) || !file_find(folder, "*.so*", &found))
            continue;
        for (size_t i = 0; i < found.gl_pathc; i++)
            g_ptr_array_add(checkup->library_files, kept(checkup, g_strdup(found.gl_pathv[i])));
        globfree(&found);
    }
}

GPtrArray *library_files(struct checkup *checkup)
{
    if (!checkup->library_files) {
        checkup->library_files = pool_list(checkup->pool);
        add_files(checkup, usual_folders(checkup));
    }
    return checkup->library_files;
}

void library_files_add_near(struct checkup *checkup, const char *library)
{
    g_autofree char *folder = g_path_get_dirname(library);
    GPtrArray *folders = pool_list(checkup->pool);
    add_folder(checkup, folders, folder);
    add_matches(checkup, folders, folder, "*");
    add_matches(checkup, folders, folder, "../*");
    library_files(checkup);
    add_files(checkup, folders);
}

const char *library_foreign_architecture(struct checkup *checkup, const char *path)
{
    const char *architecture = elf_file_read(checkup->pool, path).architecture;
    return g_strcmp0(architecture, checkup->architecture) != 0 ? architecture : NULL;
}

bool library_needs_other_libc(struct checkup *checkup, const char *path)
{
    enum c_library needed = abi_of_file(path).c_library;
    return needed != LIBC_UNKNOWN && needed != LIBC_STATIC &&
           needed != abi_of_file(checkup->prober).c_library;
}

bool library_suits(struct checkup *checkup, const char *path)
{
    return !library_foreign_architecture(checkup, path) && !library_needs_other_libc(checkup, path);
}

bool folder_hides_system_library(struct checkup *checkup, const char *folder)
{
    glob_t found;
    if (!file_find(folder, "*.so*", &found))
        return false;
    bool hides = false;
    for (size_t i = 0; i < found.gl_pathc && !hides; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *own = g_build_filename(checkup->system_folder, base_name(path), NULL);
        hides = g_file_test(own, G_FILE_TEST_EXISTS) && !is_same_file(own, path);
    }
    globfree(&found);
    return hides;
}

const char *library_called(struct checkup *checkup, const char *name)
{
    const char *best = NULL;
    int best_rank = 0;
    FOR_EACH (char, path, library_files(checkup)) {
        const char *rest =
            starts_with(base_name(path), name) ? base_name(path) + strlen(name) : "?";
        if ((*rest && *rest != '.') || rest[strspn(rest, ".0123456789")] ||
            !(elf_file_read(checkup->pool, path).architecture || is_closed(path)))
            continue;
        int rank = (library_suits(checkup, path) ? 3 : 1) + !*rest;
        if (rank > best_rank) {
            best = path;
            best_rank = rank;
        }
    }
    return best;
}

const char *library_exporting(struct checkup *checkup, const char *symbol)
{
    FOR_EACH (char, path, library_files(checkup)) {
        if (elf_file_exports(path, SYMBOLS(symbol)) && library_suits(checkup, path))
            return path;
    }
    return NULL;
}

bool has_icd_entry(const char *path)
{
    return elf_file_exports(path, SYMBOLS("clIcdGetPlatformIDsKHR"));
}

/* Loaders export the same functions as a driver. But only they know where the .icd files are. */
bool is_icd_loader(const char *path)
{
    static const char sign[] = "OpenCL/vendors";
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file && g_mapped_file_get_length(file) > 0 && !has_icd_entry(path) &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), sign,
                  strlen(sign));
}

bool is_shim(const char *path)
{
    return elf_file_exports(path, SYMBOLS("dlsym")) &&
           elf_file_exports(path, SYMBOLS("clGetPlatformIDs"));
}

bool is_opencl_driver(const char *path)
{
    return elf_file_exports(path, SYMBOLS("clGetPlatformIDs", "clGetExtensionFunctionAddress")) &&
           !is_shim(path) && !is_icd_loader(path);
}
