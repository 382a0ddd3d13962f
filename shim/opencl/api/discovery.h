/* What a program finds when it looks for platforms, devices and functions. */
#pragma once

#include "base/base.h"

/* For each dlsym() of a GPU function. Before the first GPU call it only remembers the answer. */
void discovery_note_lookup(const char *name, bool was_found);
