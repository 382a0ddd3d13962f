/*
 * Entry points of 16 bytes that say which they are. "stub NEXT" puts its own address in a scratch
 * register and jumps to NEXT. There, "pass_on N, FUNCTION" moves that to floating-point argument N,
 * and jumps. The program's arguments stay where they are, and nothing touches the stack.
 */
#if defined(__x86_64__)
.macro stub next
    endbr64
    lea -11(%rip), %r11
    jmp \next
    .balign 16
.endm
.macro pass_on number, function
    movq %r11, %xmm\number
    jmp \function
    .balign 16
.endm
#elif defined(__aarch64__)
.macro stub next
    hint #34
    adr x17, . - 4
    b \next
    .balign 16
.endm
.macro pass_on number, function
    fmov d\number, x17
    b \function
    .balign 16
.endm
#elif defined(__arm__)
.arm
.fpu vfp
.macro stub next
    sub ip, pc, #8
    b \next
    .balign 16
.endm
.macro pass_on number, function
    vmov d\number, ip, ip
    b \function
    .balign 16
.endm
#else
#error "gpushim has entry stubs for x86-64, aarch64 and armhf only; add them here"
#endif

.section .note.GNU-stack, "", %progbits
.text
.balign 16
