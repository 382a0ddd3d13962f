/* What a call needs once a loader has taken the shim as a layer. See layer.c. */
#pragma once

#include "intercept/call.h"

/* Comes before call_enter(). False if the call is to pass through, as the layer will see it. */
bool layered_call_arrive(struct call *call);
