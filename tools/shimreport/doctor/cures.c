#include "shimreport/doctor/cures.h"

#include "shimreport/shell.h"

#include <sys/stat.h>
#include <unistd.h>

const char *as_root(void)
{
    return geteuid() == 0 ? "" : "sudo ";
}

/* For a file that may not exist yet, in a folder that may not either. */
static const char *as_writer_of(const char *path)
{
    if (access(path, W_OK) == 0)
        return "";
    g_autofree char *folder = g_path_get_dirname(path);
    return errno == ENOENT && strcmp(folder, path) != 0 ? as_writer_of(folder) : as_root();
}

/* Absolute, so that it works from any folder and is never taken for an option. */
static const char *path_word(struct checkup *checkup, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = g_build_filename(*path == '/' ? "/" : here, path, NULL);
    return shell_word(checkup->pool, absolute);
}

const char *cure_both(struct checkup *checkup, const char *first, const char *second)
{
    return first && second ? pool_printf(checkup->pool, "%s && %s", first, second) : first ?: second;
}

static const char *make_folder(struct checkup *checkup, const char *folder)
{
    return g_file_test(folder, G_FILE_TEST_IS_DIR)
               ? NULL
               : pool_printf(checkup->pool, "%smkdir -p %s", as_writer_of(folder),
                             path_word(checkup, folder));
}

const char *cure_write(struct checkup *checkup, const char *path, const char *line)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return cure_both(checkup, make_folder(checkup, folder),
                     pool_printf(checkup->pool, "printf '%%s\\n' %s | %stee %s",
                                 shell_word(checkup->pool, line), as_writer_of(path),
                                 path_word(checkup, path)));
}

const char *cure_link(struct checkup *checkup, const char *target, const char *folder,
                      const char *name)
{
    g_autofree char *link = g_build_filename(folder, name, NULL);
    bool is_taken = lstat(link, &(struct stat){0}) == 0;
    return cure_both(checkup, make_folder(checkup, folder),
                     pool_printf(checkup->pool, "%sln -s%s %s %s", as_writer_of(folder),
                                 is_taken ? "b" : "", path_word(checkup, target),
                                 path_word(checkup, link)));
}

const char *cure_set_aside(struct checkup *checkup, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *word = path_word(checkup, path);
    return pool_printf(checkup->pool, "%smv %s %s.off", as_writer_of(folder), word, word);
}

const char *cure_make_readable(struct checkup *checkup, const char *path)
{
    const char *mode = g_file_test(path, G_FILE_TEST_IS_DIR) ? "a+rx" : "a+r";
    for (; access(path, F_OK) != 0 && errno == EACCES && strchr(path, '/') && path[1]; mode = "a+x")
        path = pool_keep(checkup->pool, g_path_get_dirname(path), g_free);
    return pool_printf(checkup->pool, "%schmod %s %s", as_root(), mode, path_word(checkup, path));
}

const char *cure_join_group(struct checkup *checkup, const char *user, const char *group)
{
    /* BusyBox has no usermod. */
    bool has_usermod =
        access("/usr/sbin/usermod", F_OK) == 0 || access("/usr/bin/usermod", F_OK) == 0;
    user = shell_word(checkup->pool, user);
    group = shell_word(checkup->pool, group);
    return has_usermod ? pool_printf(checkup->pool, "%susermod -aG %s %s", as_root(), group, user)
                       : pool_printf(checkup->pool, "%saddgroup %s %s", as_root(), user, group);
}

static const char *put_first(struct checkup *checkup, const char *variable, const char *word)
{
    const char *old = g_getenv(variable);
    return pool_printf(checkup->pool, "export %s=%s%s", variable, word,
                       old && *old ? pool_printf(checkup->pool, ":\"$%s\"", variable) : "");
}

const char *private_library_folder(struct checkup *checkup)
{
    return pool_keep(checkup->pool, g_build_filename(g_get_home_dir(), ".local/lib/opencl", NULL),
                     g_free);
}

const char *cure_search(struct checkup *checkup, const char *folder)
{
    return put_first(checkup, "LD_LIBRARY_PATH", path_word(checkup, folder));
}

const char *cure_preload(struct checkup *checkup, const char *path)
{
    if (!strchr(path, ' '))
        return put_first(checkup, "LD_PRELOAD", path_word(checkup, path));
    /* A space ends a name in LD_PRELOAD, but not in LD_LIBRARY_PATH. */
    g_autofree char *folder = g_path_get_dirname(path);
    return cure_both(checkup, cure_search(checkup, folder),
                     put_first(checkup, "LD_PRELOAD", shell_word(checkup->pool, base_name(path))));
}

const char *cure_install(struct checkup *checkup, const char *package)
{
    g_autofree char *apt = g_find_program_in_path("apt-get");
    return apt ? pool_printf(checkup->pool, "%sapt-get install %s", as_root(),
                             shell_word(checkup->pool, package))
               : NULL;
}
