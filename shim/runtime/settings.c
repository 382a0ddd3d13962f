#include "runtime/settings.h"

#include "base/typed.h"

#include <sys/auxv.h>
#include <unistd.h>

struct settings settings;

void settings_load(struct text *problems)
{
    bool is_privileged = getauxval(AT_SECURE) != 0;
    settings_parse(is_privileged ? NULL : environ, &settings, problems);
    bool is_on;
    if (typed_switch(settings.capture, &is_on) && !is_on)
        settings.capture += strlen(settings.capture); /* empty, and the copy is not lost */
    if (is_privileged)
        settings.trace = settings.fold = "off";
}
