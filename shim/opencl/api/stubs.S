/* For each function, the four entry points that are handed out by pointer. See entry.h. */
#include "intercept/stub.inc"

.macro bound wrapper
.rept 4
    stub 1f
.endr
1:  pass_on 0, \wrapper
.endm

.globl opencl_stubs
.hidden opencl_stubs
opencl_stubs:
#define API(name, ...) bound name##_wrapper
#include "opencl/driver/api.def"
