/* The CUDA, HIP and NVRTC functions that a linked program finds. See intercept/stubs.h. */
#include "intercept/stub.inc"

.macro entries names:vararg
.irp name, \names
    export \name, cuda_forward
.endr
.endm

#include "cuda/api/exports.inc"
