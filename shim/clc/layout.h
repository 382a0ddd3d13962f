/* Turns tokens back into source. */
#pragma once

#include "clc/tokens.h"

enum layout {
    LAYOUT_NUMBERED, /* with #line directives, so that messages name the original lines */
    LAYOUT_FORMAT_1, /* the same as it was first released, which folded kernels 1 are keyed on */
    LAYOUT_READABLE, /* indented, and without any */
};

const char *layout_of(struct arena *arena, struct tokens tokens, enum layout layout);
