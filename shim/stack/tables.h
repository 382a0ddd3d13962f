/* The unwind tables of a module: .ARM.exidx on 32-bit Arm (exidx.c), else .eh_frame (cfi.c). */
#pragma once

#include "stack/step.h"

struct step tables_step_at(const struct module *module, uintptr_t address);
