/* What only the system's own C library and dynamic linker can tell. */
#include "probe/probes.h"

#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

void probe_system(char **words)
{
    (void)words;
    char name[64] = "musl"; /* which does not tell its version */
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, name, sizeof name);
#endif
    probe_send("C library", "%s", name);
    Dl_info where;
    if (dladdr(dlsym(RTLD_NEXT, "getpwuid"), &where))
        probe_send("C library file", "%s", where.dli_fname);
}

/* Sends the names of this user and of a group, and whether the next login will have the group. */
void probe_account(char **words)
{
    const struct passwd *user = getpwuid(getuid());
    const struct group *group = getgrgid(number_in(words[0]));
    if (user)
        probe_send("user", "%s", user->pw_name);
    if (group)
        probe_send("group", "%s", group->gr_name);
    for (char **member = group && user ? group->gr_mem : NULL; member && *member; member++) {
        if (strcmp(*member, user->pw_name) == 0)
            probe_send("member", "1");
    }
}
