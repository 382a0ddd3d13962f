/* Whether the parts of a capture agree with each other. */
#pragma once

#include "formats/capture.h"

/* Fails the arena unless the model keeps the promises of capture_read(). */
void capture_check(struct arena *arena, const struct capture *capture);
