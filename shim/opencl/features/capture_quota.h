/* The limits on captures: of each kind, in all, and in bytes. A forked child starts afresh. */
#pragma once

#include "base/base.h"

/* The id of this process's run, which changes with its trace. */
uint64_t capture_run(void);

/* Takes one of the `most` places of a kind, which is a hash of what makes it distinct. */
bool capture_take_turn(uint64_t kind, size_t most);
void capture_return_turn(uint64_t kind);

/* The number of a new file. 0 if there may be no more, which it says once. */
uint64_t capture_take_file(void);
void capture_return_file(void);
bool capture_take_bytes(uint64_t bytes);
void capture_return_bytes(uint64_t bytes);

/* Allows no more files. Returns true the first time, when the caller should say why. */
bool capture_stop(void);
