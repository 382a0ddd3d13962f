/* The most bytes that the process has held at once, kept in the trace's header. */
#pragma once

#include <stdint.h>

void peak_add_bytes(uint64_t bytes);
void peak_drop_bytes(uint64_t bytes);
uint64_t peak_held_bytes(void);
/* For a forked child, which holds nothing. */
void peak_forget(void);
