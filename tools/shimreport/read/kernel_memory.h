/* The operating system's own count of a running process's GPU memory, which includes the driver's.
 */
#pragma once

#include "shimreport/model.h"

/*
 * Fills in `process->kernel`. `root` is the folder with proc and sys in it, or NULL for /. What
 * cannot be read is left out.
 */
void kernel_memory_read(struct pool *pool, const char *root, struct process *process);
