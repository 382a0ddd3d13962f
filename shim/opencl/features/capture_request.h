/* What GPUSHIM_CAPTURE asks for. */
#pragma once

#include "formats/capture.h"
#include "runtime/settings.h"

static inline bool capture_is_set(void)
{
    return settings.capture[0] != '\0';
}

/* The capture_causes that are wanted of a kernel. For a build, `kernel` is NULL. */
unsigned capture_causes_wanted(const char *kernel);
