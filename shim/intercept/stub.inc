/*
 * The code of a stub, for each architecture. See stubs.h.
 *
 * "stub RECORD" puts the record's address in a scratch register, and jumps to the dispatcher. That
 * moves the first two floating-point arguments along by one, makes the address the new first one,
 * and jumps to the record's entry.
 */
#include "intercept/stubs.h"

#if defined(__x86_64__)
.macro stub_code record:vararg
    endbr64
    lea \record(%rip), %r11
    jmp .Ldispatch
.endm
.macro dispatcher
    movaps %xmm1, %xmm2
    movaps %xmm0, %xmm1
    movq %r11, %xmm0
    jmp *(%r11)
.endm
#elif defined(__aarch64__)
.macro stub_code record:vararg
    hint #34 /* bti c */
    adrp x17, \record
    add x17, x17, :lo12:\record
    b .Ldispatch
.endm
.macro dispatcher
    fmov d2, d1
    fmov d1, d0
    fmov d0, x17
    ldr x16, [x17]
    br x16
.endm
#elif defined(__arm__)
.arm
.fpu vfp
.macro stub_code record:vararg
    ldr ip, 1f
    add ip, pc, ip /* pc reads as the address of 1f */
    b .Ldispatch
1:  .word \record - .
.endm
.macro dispatcher
    vmov.f64 d2, d1
    vmov.f64 d1, d0
    vmov d0, ip, ip
    ldr pc, [ip]
.endm
#else
#error "gpushim has entry stubs for x86-64, aarch64 and armhf only; add them here"
#endif

/* Pads the code to STUB_SIZE. The assembler stops if it is longer. */
.macro stub record:vararg
2:  stub_code \record
    .org 2b + STUB_SIZE
.endm

/* Exports a stub called `name`, whose entry is the C function `entry`. */
.macro export name, entry
    .pushsection .rodata
.Lname_\name:
    .asciz "\name"
    .popsection
    .pushsection .data
    .balign __SIZEOF_POINTER__
.Lrecord_\name:
    .dc.a \entry, .Lname_\name
    .org .Lrecord_\name + STUB_RECORD_SIZE
    .popsection
    .globl \name
    .type \name, %function
\name:
    stub .Lrecord_\name
    .size \name, . - \name
.endm

.section .note.GNU-stack, "", %progbits
.text
.balign STUB_SIZE
.Ldispatch:
    dispatcher
.balign STUB_SIZE
