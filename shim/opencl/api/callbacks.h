/* A driver may run a callback inside a call. The callback's GPU calls are still the program's. */
#pragma once

#include "opencl/driver/call.h"

/* Swaps a program's callback and data for ours, unless there is none or no memory. */
struct relay *relay_program_callback(program_callback *callback, void **data);
struct relay *relay_svm_callback(svm_callback *callback, void **data);
/* Must follow the call. `may_fire` is whether the driver has run the callback or may yet. */
void relay_finish(struct relay *relay, bool may_fire);
