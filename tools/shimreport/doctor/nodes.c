/* The GPU's device nodes, and whether this user may open them. */
#include "base/files.h"
#include "shimreport/doctor/cures.h"
#include "shimreport/shell.h"

#include <unistd.h>

#define UDEV_RULES "/etc/udev/rules.d"
#define USUAL_GROUP "video"

static bool has_group(gid_t group)
{
    return getegid() == group || group_member(group);
}

/* No group may open it. The rule keeps the change after the next boot. */
static void advise_rule(struct checkup *checkup, const char *path)
{
    struct pool *pool = checkup->pool;
    g_autofree char *name =
        g_strcanon(g_strdup(base_name(path)), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_", '_');
    const char *word = shell_word(pool, path);
    const char *rule = cure_write(
        checkup, pool_printf(pool, UDEV_RULES "/70-%s.rules", name),
        pool_printf(pool, "KERNEL==\"%s\", GROUP=\"" USUAL_GROUP "\", MODE=\"0660\"", name));
    const char *now = pool_printf(pool, "%schgrp " USUAL_GROUP " %s && %schmod g+rw %s", as_root(),
                                  word, as_root(), word);
    checkup_curable(
        checkup, cure_both(checkup, now, rule),
        "This user may not open %s, and no group but root's may. Give it to the group " USUAL_GROUP
        ", and add a udev rule that does so at each boot.",
        path);
}

static void advise_group(struct checkup *checkup, const char *path, gid_t owner)
{
    struct pool *pool = checkup->pool;
    struct probe_result account = PROBE(checkup, "account", checkup_word(checkup, owner));
    const char *user = probe_text(account, "user");
    const char *group = probe_text(account, "group");
    if (!*group || !*user)
        checkup_problem(checkup,
                        "This user may not open %s, and is not in its group, %u. In a container, "
                        "give docker run the option --group-add %u.",
                        path, (unsigned)owner, (unsigned)owner);
    else if (probe_number(account, "member"))
        checkup_curable(checkup, pool_printf(pool, "newgrp %s", shell_word(pool, group)),
                        "This user may not open %s. %s has joined its group, %s, but this session "
                        "began before that. Log in again, or start a shell that has the group.",
                        path, user, group);
    else
        checkup_curable(checkup, cure_join_group(checkup, user, group),
                        "This user may not open %s, since %s is not in the group %s. Join the "
                        "group, and then log in again.",
                        path, user, group);
}

static void check_node(struct checkup *checkup, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    checkup_fact(checkup, "Node %s: mode %03o, group %u", path, (unsigned)status.st_mode & 0777,
                 (unsigned)status.st_gid);
    if (access(path, R_OK | W_OK) == 0)
        return;
    int error = errno;
    bool is_open_to_group = (status.st_mode & S_IRGRP) && (status.st_mode & S_IWGRP);
    if (error != EACCES || !checkup->prober || (is_open_to_group && has_group(status.st_gid)))
        checkup_problem(checkup, "This user may not open %s: %s.", path, g_strerror(error));
    else if (is_open_to_group && status.st_gid != 0)
        advise_group(checkup, path, status.st_gid);
    else
        advise_rule(checkup, path);
}

void check_device_nodes(struct checkup *checkup)
{
    static const char *const patterns[] = {"galcore",    "mali*",        "kgsl-3d*",
                                           "vcio",       "dri/renderD*", "nvidia[0-9c]*",
                                           "nvhost-gpu", "nvmap",        "kfd"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        glob_t nodes;
        if (!file_find(checkup->device_folder, patterns[i], &nodes))
            continue;
        for (size_t node = 0; node < nodes.gl_pathc; node++)
            check_node(checkup, nodes.gl_pathv[node]);
        globfree(&nodes);
    }
}
