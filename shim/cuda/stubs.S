/* See stubs.h. */
#include "cuda/stubs.h"
#include "intercept/stub.inc"

.macro entries names:vararg
.irp name, \names
    .globl \name
    .type \name, %function
\name:
    stub .Lenter
    .size \name, . - \name
.endr
.endm

.Lenter:
    pass_on 2, cuda_forward

.globl cuda_stubs
.hidden cuda_stubs
cuda_stubs:
.rept CUDA_SPARE_STUBS
    stub .Lenter
.endr
#include "cuda/exports.inc"
