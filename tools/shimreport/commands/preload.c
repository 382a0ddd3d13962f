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

static bool is_same_system(struct abi a, struct abi b)
{
    return a.c_library == b.c_library && abi_same_architecture(a, b);
}

/* Adds the shim for `program` to those that are chosen. False if there is none. */
static bool choose(GPtrArray *chosen, const GArray *shims, struct abi program)
{
    for (size_t i = 0; i < shims->len; i++) {
        struct abi *shim = &g_array_index(shims, struct abi, i);
        if (!is_same_system(*shim, program))
            continue;
        if (!g_ptr_array_find(chosen, shim, NULL))
            g_ptr_array_add(chosen, shim);
        return true;
    }
    return false;
}

static void append_to_variable(const char *variable, const char *value)
{
    const char *old = g_getenv(variable);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);
    g_setenv(variable, joined, TRUE);
}

/*
 * Each C library's programs die of the other's build, so several shims are found through the search
 * path. glibc skips those of other architectures. musl takes the first that it finds, but does not
 * split the path at semicolons, which so hide glibc's folders from it.
 */
static void add_folders(const GPtrArray *chosen, bool for_glibc)
{
    FOR_EACH (struct abi, shim, chosen) {
        g_autofree char *folder = g_path_get_dirname(shim->path);
        g_autofree char *hidden = g_strconcat(folder, ";", folder, NULL);
        if ((shim->c_library == LIBC_GLIBC) == for_glibc)
            append_to_variable("LD_LIBRARY_PATH", for_glibc && chosen->len > 1 ? hidden : folder);
    }
}

/* An ICD Loader would not find a shim that is not installed, and would say nothing. */
static void complete_layer_name(const char *path)
{
    g_auto(GStrv) layers = g_strsplit(g_getenv("OPENCL_LAYERS") ?: "", ":", 0);
    for (char **layer = layers; *layer; layer++) {
        if (strcmp(*layer, SHIM) != 0)
            continue;
        g_free(*layer);
        *layer = g_strdup(path);
    }
    g_autofree char *list = g_strjoinv(":", layers);
    if (*list)
        g_setenv("OPENCL_LAYERS", list, TRUE);
}

/* With no shim at all, the dynamic linker looks where it always does. */
static void preload(const GPtrArray *chosen)
{
    const struct abi *only = chosen->len == 1 ? chosen->pdata[0] : NULL;
    /* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
    if (only && !strchr(only->path, ' ')) {
        append_to_variable("LD_PRELOAD", only->path);
        complete_layer_name(only->path);
        return;
    }
    add_folders(chosen, true);
    add_folders(chosen, false);
    append_to_variable("LD_PRELOAD", SHIM);
}

/* glibc skips another architecture's library. Every other mismatch stops the program. */
static enum fit explain_mismatch(struct pool *pool, struct abi program, struct abi shim,
                                 bool is_certain)
{
    bool is_skipped = program.c_library == LIBC_GLIBC && !abi_same_architecture(program, shim);
    print_error("%s is built for %s, but %s is for %s. %s. %s", program.path,
                abi_describe(pool, program), shim.path, abi_describe(pool, shim),
                is_skipped   ? "Its calls will not be seen"
                : is_certain ? "It would not start, so it was not run"
                             : "If the command runs it, it will not start",
                program.c_library == LIBC_OTHER
                    ? "gpushim supports only glibc and musl."
                    : "Use the release for that system, or build the shim with its compiler.");
    return is_skipped || !is_certain ? FIT_PARTIAL : FIT_FATAL;
}

enum fit preload_shim(struct pool *pool, char *const *command)
{
    g_autoptr(GArray) shims = find_shims(pool);
    GPtrArray *chosen = pool_list(pool);
    struct command_abi started = abi_of_command(pool, command);
    if (started.program.c_library == LIBC_STATIC)
        print_error("%s is linked statically, so its own calls cannot be seen. Only programs that "
                    "it starts can be.",
                    started.program.path);

    /* Only one mismatch is explained, so the programs that are sure to start come first. */
    struct abi unsuited = {0};
    if (is_dynamic(started.program) && !choose(chosen, shims, started.program))
        unsuited = started.program;
    if (is_dynamic(started.first) && !choose(chosen, shims, started.first) && !unsuited.path)
        unsuited = started.first;
    bool is_certain = unsuited.path != NULL;
    /* The shell stands for the system's own programs, whose names are also ordinary words. */
    struct abi shell = abi_of_file("/bin/sh");
    choose(chosen, shims, shell);
    FOR_EACH (struct abi, named, started.named) {
        if (is_dynamic(*named) && !choose(chosen, shims, *named) && !unsuited.path &&
            !is_same_system(*named, shell))
            unsuited = *named;
    }
    if (chosen->len == 0 && shims->len > 0)
        g_ptr_array_add(chosen, shims->data);
    preload(chosen);

    const struct abi *shim = chosen->len > 0 ? chosen->pdata[0] : NULL;
    return unsuited.path && shim && is_dynamic(*shim)
               ? explain_mismatch(pool, unsuited, *shim, is_certain)
               : FIT_WHOLE;
}
