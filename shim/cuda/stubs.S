/* See stubs.h. Nothing here touches the stack, so no unwind table is needed. */
#include "cuda/stubs.h"

#if defined(__x86_64__)
.macro stub
    endbr64
    lea -11(%rip), %r11
    jmp .Lenter
.endm
#define ENTER movq %r11, %xmm2; jmp cuda_forward
#elif defined(__aarch64__)
.macro stub
    hint #34
    adr x17, . - 4
    b .Lenter
.endm
#define ENTER fmov d2, x17; b cuda_forward
#elif defined(__arm__)
.arm
.macro stub
    sub ip, pc, #8
    b .Lenter
.endm
#define ENTER vmov d2, ip, ip; b cuda_forward
#endif

.macro entries names:vararg
.irp name, \names
    .globl \name
    .type \name, %function
\name:
    stub
    .balign CUDA_STUB_SIZE
    .size \name, CUDA_STUB_SIZE
.endr
.endm

.text
.Lenter:
    ENTER

.balign CUDA_STUB_SIZE
.globl cuda_stubs, cuda_stubs_end
.hidden cuda_stubs, cuda_stubs_end
cuda_stubs:
.rept CUDA_SPARE_STUBS
    stub
    .balign CUDA_STUB_SIZE
.endr
#include "cuda/exports.inc"
cuda_stubs_end:

.section .note.GNU-stack, "", %progbits
