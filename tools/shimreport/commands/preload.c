#include "shimreport/commands/preload.h"

#include "base/files.h"
#include "shimreport/commands/abi.h"
#include "shimreport/render/terminal.h"

#define SHIM "libgpushim.so"

/* Every build of the shim that is beside this program, or in its prefix's library folders. */
static GArray *find_shims(struct pool *pool)
{
    static const char *const places[] = {SHIM, "../lib/" SHIM, "../lib64/" SHIM, "../lib/*/" SHIM,
                                         "musl/" SHIM};
    GArray *shims = g_array_new(FALSE, FALSE, sizeof(struct abi));
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        glob_t found;
        if (!file_find(folder, places[i], &found))
            continue;
        for (size_t k = 0; k < found.gl_pathc; k++) {
            char *path = g_canonicalize_filename(found.gl_pathv[k], NULL);
            struct abi shim = abi_of_file(pool_keep(pool, path, g_free));
            g_array_append_val(shims, shim);
        }
        globfree(&found);
    }
    return shims;
}

static bool is_dynamic(struct abi abi)
{
    return abi.c_library != LIBC_UNKNOWN && abi.c_library != LIBC_STATIC;
}

static const char *shim_for(const GArray *shims, struct abi program)
{
    for (size_t i = 0; i < shims->len; i++) {
        struct abi shim = g_array_index(shims, struct abi, i);
        if (shim.c_library == program.c_library && abi_same_architecture(shim, program))
            return shim.path;
    }
    return NULL;
}

static void append_to_variable(const char *variable, const char *value)
{
    const char *old = g_getenv(variable);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);
    g_setenv(variable, joined, TRUE);
}

static void preload(const char *shim)
{
    g_autofree char *folder = g_path_get_dirname(shim);
    /* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
    if (strchr(shim, ' '))
        append_to_variable("LD_LIBRARY_PATH", folder);
    append_to_variable("LD_PRELOAD", strchr(shim, ' ') ? SHIM : shim);
}

/*
 * Each C library's programs die of the other's build, and a command may start both kinds. Only
 * glibc splits a search path at semicolons, so this gives each its own folder first.
 */
static void preload_for_both(const char *for_glibc, const char *for_musl)
{
    g_autofree char *glibc = g_path_get_dirname(for_glibc);
    g_autofree char *musl = g_path_get_dirname(for_musl);
    g_autofree char *path = g_strconcat(glibc, ";", glibc, ":", musl, NULL);
    append_to_variable("LD_LIBRARY_PATH", path);
    append_to_variable("LD_PRELOAD", SHIM);
}

/* Returns whether the program would start all the same: glibc skips another architecture's. */
static bool explain_mismatch(struct pool *pool, struct abi program, struct abi shim)
{
    bool is_skipped = program.c_library == LIBC_GLIBC && !abi_same_architecture(program, shim);
    print_error("%s is built for %s, but %s is for %s. %s. %s", program.path,
                abi_describe(pool, program), shim.path, abi_describe(pool, shim),
                is_skipped ? "Its calls will not be seen" : "It would not start, so it was not run",
                program.c_library == LIBC_OTHER
                    ? "gpushim supports only glibc and musl."
                    : "Use the release for that system, or build the shim with its compiler.");
    return is_skipped;
}

bool preload_shim(struct pool *pool, char *const *command)
{
    g_autoptr(GArray) shims = find_shims(pool);
    struct command_abi started = abi_of_command(pool, command);
    struct abi program = started.program;
    /* The shell stands for what the program may start in turn. */
    struct abi shell = abi_of_file("/bin/sh");
    if (program.c_library == LIBC_STATIC)
        print_error("%s is linked statically, so its own calls cannot be seen. Only programs that "
                    "it starts can be.",
                    program.path);
    if (shims->len == 0) {
        preload(SHIM); /* wherever the dynamic linker looks */
        return true;
    }
    struct abi fallback = g_array_index(shims, struct abi, 0);
    const char *shim = shim_for(shims, is_dynamic(program) ? program : shell);
    if (!shim) {
        preload(fallback.path);
        return !is_dynamic(program) || !is_dynamic(fallback) ||
               explain_mismatch(pool, program, fallback);
    }
    struct abi other = started.first.c_library != program.c_library ? started.first : shell;
    bool is_mixed =
        is_dynamic(program) && is_dynamic(other) && other.c_library != program.c_library;
    const char *others = is_mixed ? shim_for(shims, other) : NULL;
    if (others && program.c_library == LIBC_GLIBC)
        preload_for_both(shim, others);
    else if (others)
        preload_for_both(others, shim);
    else
        preload(shim);
    bool first_lacks_one = is_mixed && !others && other.path == started.first.path;
    return !first_lacks_one || explain_mismatch(pool, other, abi_of_file(shim));
}
