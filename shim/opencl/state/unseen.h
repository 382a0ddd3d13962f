/* The GPU libraries that a program can call behind the back of a shim that is only a layer. */
#pragma once

#include "opencl/driver/libraries.h"

/* Notes where the drivers of a loader are. */
void unseen_meet_drivers(const struct library *beneath);
/* Records those that have been loaded since the last search. It calls no driver. */
void unseen_search(void);
/* Whether one of them has a function that sets a kernel's arguments. */
bool unseen_has_setter(void);
