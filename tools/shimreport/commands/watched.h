/* The traces that a watch stands guard over, which come and go as a service restarts. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct watched {
    /*
     * Those to read: the traces of running processes, and any file whose reading will say what is
     * wrong with it. It ends with NULL, and is to be freed with g_strfreev().
     */
    char **paths;
    bool has_finished; /* there is a trace of a process that has ended */
};

/* The number, if `name` is that and not a file. Otherwise 0. */
unsigned watched_pid(const char *name);
/* Each name is a file, a folder or a pid. With none, this folder is meant. */
struct watched watched_find(char *const *names);
