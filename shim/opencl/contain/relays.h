/* A callback on an object that has a proxy must be given the proxy, and may use it. */
#pragma once

#include "opencl/contain/contained_call.h"

void relay_event_callback(struct contained_call *contained);
void relay_destructor(struct contained_call *contained);
/* The driver did not take the callback. */
void relay_cancel(struct contained_relay *relay);
