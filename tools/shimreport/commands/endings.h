/* Writes into a trace what only the parent knows: how its process ended. */
#pragma once

#include "common/pool.h"
#include "formats/trace.h"

/* `status` is from waitpid(). `exit_kind` is the kind that an exit is to have. */
struct trace_ending ending_of_status(int status, enum trace_ending_kind exit_kind);
/* Of the traces at `paths`, marks those of process `pid` that do not say how they ended. */
void endings_record(const GPtrArray *paths, int pid, int status);
