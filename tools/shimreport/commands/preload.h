/* Chooses the libraries that suit a command, and puts them in the environment. */
#pragma once

#include "common/pool.h"

/* From the best to the worst. */
enum fit {
    FIT_WHOLE,
    FIT_PARTIAL, /* no library suits one of the command's programs */
    FIT_FATAL,   /* the command would not even start */
};

/* Says so if the command cannot be seen. */
enum fit preload_shim(struct pool *pool, char *const *command);
