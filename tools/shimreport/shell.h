/* Text for commands that a user is told to run. */
#pragma once

#include "common/pool.h"

/* `text` as one word of a POSIX shell, in printable characters, whatever bytes it has. */
const char *shell_word(struct pool *pool, const char *text);
