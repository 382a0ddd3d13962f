/* Where a call to one of our stubs would have gone without the shim. */
#pragma once

#include "intercept/stubs.h"

/*
 * The binding for a call that returns to `caller`. It is `room` if there is none worth keeping,
 * because nothing defines the function or memory has run out. Leaves errno alone.
 */
const struct binding *route_find(struct stub *stub, uintptr_t caller, describe_function *describe,
                                 struct binding *room);
