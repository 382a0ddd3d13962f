/* .eh_frame in a module that has no index to it. Debian's musl-gcc links programs so. */
#pragma once

#include "runtime/modules.h"

/* The entry of the function that holds `address`, or NULL. It reads through the whole module. */
const uint8_t *unindexed_entry(const struct module *module, uintptr_t address);
