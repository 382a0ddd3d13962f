/* Reads .eh_frame to learn how to step from a frame to its caller. */
#pragma once

#include "runtime/modules.h"

enum step_kind {
    STEP_UNKNOWN,   /* there is no unwind information */
    STEP_FROM_SP,   /* the frame's base is the stack pointer plus `base` */
    STEP_FROM_FP,   /* the frame's base is the frame pointer plus `base` */
    STEP_OUTERMOST, /* there is no caller */
    STEP_COMPLEX,   /* it takes a full DWARF unwinder */
};

struct step {
    int32_t base;
    int32_t return_address; /* where it is saved, relative to the base */
    int32_t frame_pointer;  /* likewise; 0 if the register still holds the caller's value */
    enum step_kind kind;
};

struct step cfi_step_at(const struct module *module, uintptr_t address);
