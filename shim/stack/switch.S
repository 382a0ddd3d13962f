/*
 * call_on_stack(context, work, top) calls work(context) with the stack pointer at `top`. The frame
 * pointer keeps the old stack, and the unwind tables say so, for debuggers and exceptions.
 */
.section .note.GNU-stack, "", %progbits
.text
.balign 4
.globl call_on_stack
.hidden call_on_stack
.type call_on_stack, %function

#if defined(__x86_64__)
call_on_stack:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
#elif defined(__aarch64__)
call_on_stack:
    .cfi_startproc
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], #16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
#elif defined(__arm__)
.arm
call_on_stack:
    .fnstart
    push {r11, lr}
    .save {r11, lr}
    mov r11, sp
    .setfp r11, sp
    mov sp, r2
    blx r1
    mov sp, r11
    pop {r11, pc}
    .fnend
#endif
.size call_on_stack, . - call_on_stack
