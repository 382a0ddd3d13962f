/* Runs another program without the host being able to tell. */
#pragma once

#include "base/text.h"

/* Gives it `input`, and appends what it prints. It is killed after `seconds`. False if it could not
 * be started. */
bool spawn_and_wait(const char *const *command, const char *input, unsigned seconds,
                    struct text *output);
