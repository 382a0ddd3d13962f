/* Where the trace goes, and the file behind its memory. Callers hold LOCK_TRACE. */
#pragma once

#include "base/text.h"
#include "formats/trace.h"

/* Creates the file that GPUSHIM_TRACE asks for and maps its first chunk. NULL if there is none. */
void *trace_file_create(uint64_t process_id);
/* Adds and maps the chunk at `offset`. If it cannot, it says so and returns NULL. */
void *trace_file_extend(size_t offset);
/* The absolute path, or NULL if no file was created. */
const char *trace_file_path(void);
/* The number that shimreport run gave this run, or 0. */
uint32_t trace_file_run(void);
/* Expands %p, %e, %h, %r and %% in a name. */
void trace_file_expand(struct text *path, const char *pattern);
