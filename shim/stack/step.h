/* How to get from a frame to its caller, whichever kind of table said so. */
#pragma once

#include "runtime/modules.h"

/* The registers that a walk follows. */
enum frame_register {
    REGISTER_SP,
    REGISTER_PC,
    REGISTER_FP,
#if !defined(__x86_64__)
    REGISTER_LINK,
#endif
#if defined(__arm__)
    REGISTER_THUMB_FP,
#endif
    REGISTER_COUNT,
    /* Only as a base: the caller's stack pointer, which is worked out first. */
    REGISTER_CALLER_SP = REGISTER_COUNT,
};

enum rule_kind {
    RULE_KEPT,   /* the register still has the caller's value */
    RULE_SUM,    /* the value is base + offset */
    RULE_STORED, /* the value is the word at base + offset */
    RULE_LOST,
};

struct register_rule {
    int32_t offset;
    uint8_t base; /* enum frame_register */
    uint8_t kind; /* enum rule_kind */
};

enum step_kind {
    STEP_UNKNOWN,   /* there is no table, or it says something that a step cannot */
    STEP_CALL,      /* the next pc is a return address */
    STEP_SIGNAL,    /* the next pc is where a signal came, maybe on another stack */
    STEP_OUTERMOST, /* there is no caller */
};

struct step {
    enum step_kind kind;
    struct register_rule rules[REGISTER_COUNT];
};

static inline struct register_rule stored_at(enum frame_register base, int64_t offset)
{
    return (struct register_rule){(int32_t)offset, (uint8_t)base, RULE_STORED};
}

static inline struct register_rule sum_of(enum frame_register base, int64_t offset)
{
    return (struct register_rule){(int32_t)offset, (uint8_t)base, RULE_SUM};
}
