/* What a kernel's memory arguments hold, as far as its preprocessed source says. */
#pragma once

#include "clc/declarations.h"
#include "formats/opencl_types.h"
#include "shimreport/replay/elements.h"

struct element_types {
    struct element_type *items;
    size_t count;
};

extern const struct element_type unknown_type;

/* One for each parameter. `reached` is from declarations_reach(), so the kernel is among its first.
 */
struct element_types parameter_types(struct arena *arena, struct declarations reached,
                                     const char *kernel);
/* The type of one channel, or of a whole pixel if its channels are packed. */
struct element_type image_element_type(cl_channel_type channel);
