/* Chooses the library that suits a command, and puts it in the environment. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

/* Says so if the command cannot be seen. False if the library would even stop it from starting. */
bool preload_shim(struct pool *pool, char *const *command);
