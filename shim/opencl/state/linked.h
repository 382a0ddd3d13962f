/* Extension functions that a program was linked with. The shim cannot export those. */
#pragma once

#include "opencl/driver/call.h"

/*
 * Redirects those of the modules that have been loaded since the last time. Returns a number that
 * changes each time that a setter is among them: a kernel from before may have been set unseen.
 */
unsigned linked_follow(struct cl_call *call);

/* Whether some module can set a kernel's arguments through an import that was not redirected. */
bool linked_has_unseen_setter(void);
