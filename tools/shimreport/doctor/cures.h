/* Commands that cure a machine's set-up. Each is one line for a POSIX shell. */
#pragma once

#include "shimreport/doctor/doctor.h"

/* "sudo ", or "" for root. */
const char *as_root(void);
/* Both commands in turn. Either may be NULL. */
const char *cure_both(struct checkup *checkup, const char *first, const char *second);

/* Makes the file at `path` hold one line. */
const char *cure_write(struct checkup *checkup, const char *path, const char *line);
/* Makes `name` in `folder` a link to `target`. A file that is in the way is kept as a backup. */
const char *cure_link(struct checkup *checkup, const char *target, const char *folder,
                      const char *name);
/* Renames a file, so that nothing reads it. */
const char *cure_set_aside(struct checkup *checkup, const char *path);
/* Opens a file or folder to all users, or else the first folder that bars the way to it. */
const char *cure_make_readable(struct checkup *checkup, const char *path);
const char *cure_join_group(struct checkup *checkup, const char *user, const char *group);
/* Where the user's own links go. */
const char *private_library_folder(struct checkup *checkup);
/* Puts a folder first in LD_LIBRARY_PATH. */
const char *cure_search(struct checkup *checkup, const char *folder);
/* Puts a library first in LD_PRELOAD. */
const char *cure_preload(struct checkup *checkup, const char *path);
/* NULL on a system that has no apt-get. */
const char *cure_install(struct checkup *checkup, const char *package);
