/*
 * Comparing addresses is not enough. After a jump, the program may call again from deeper down; and
 * a signal handler or a compiler may run on a stack that lies anywhere. So the frames are walked.
 */
#include "stack/enclosing.h"

#include "runtime/host.h"
#include "stack/cursor.h"

enum {
    MOST_FRAMES = 4096
};

enum enclosing stack_enclosing(uintptr_t frame)
{
    KEEP_ERRNO;
    SCOPED_UNINTERRUPTED;
    struct cursor cursor = cursor_at(read_registers(), NULL, 0);
    bool has_left_shim = false; /* the first frames are those of the call that asks */
    bool has_crossed_signal = false;
    for (size_t count = 0; count < MOST_FRAMES; count++) {
        struct module module;
        uintptr_t address = cursor_address(&cursor);
        uintptr_t start = cursor.registers[REGISTER_SP].value;
        struct step step = step_at(module_at(address, &module) ? &module : NULL, address);
        if (step.kind == STEP_OUTERMOST)
            return ENCLOSING_NO_MORE;
        if (!cursor_step(&cursor, &step))
            return start > frame && !has_crossed_signal ? ENCLOSING_UNLIKELY : ENCLOSING_UNKNOWN;
        bool is_in_shim = module_holds(module_self(), address);
        if (is_in_shim && has_left_shim && start <= frame &&
            frame < cursor.registers[REGISTER_SP].value)
            return has_crossed_signal ? ENCLOSING_ACROSS_SIGNAL : ENCLOSING_DIRECTLY;
        has_left_shim |= !is_in_shim;
        has_crossed_signal |= step.kind == STEP_SIGNAL;
    }
    return ENCLOSING_UNKNOWN;
}
