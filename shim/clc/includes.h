/* Copies headers into a source, so that the text which is analysed is the text which is rebuilt. */
#pragma once

#include "clc/options.h"

/* An #include whose file is in any doubt becomes an #error, which matters only if it is reached. */
const char *includes_flatten(struct arena *arena, const char *source,
                             const struct build_setting *setting);
