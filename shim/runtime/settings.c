#include "runtime/settings.h"

#include <sys/auxv.h>
#include <unistd.h>

struct settings settings;

/* The program is free to change its environment later. */
static void keep_own_copy(setting_TEXT *value)
{
    char *copy = strdup(*value);
    if (copy)
        *value = copy;
}

void settings_load(struct text *problems)
{
    bool is_privileged = getauxval(AT_SECURE) != 0;
    settings_parse(is_privileged ? NULL : environ, &settings, problems);
    keep_own_copy(&settings.trace);
    keep_own_copy(&settings.fold);
    if (is_privileged)
        settings.trace = settings.fold = "off";
}
