#include "runtime/settings.h"

#include <sys/auxv.h>
#include <unistd.h>

struct settings settings;

void settings_load(struct text *problems)
{
    bool is_privileged = getauxval(AT_SECURE) != 0;
    settings_parse(is_privileged ? NULL : environ, &settings, problems);
    if (is_privileged)
        settings.trace = settings.fold = "off";
}
