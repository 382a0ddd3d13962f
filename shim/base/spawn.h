/* Runs another program without the host being able to tell. */
#pragma once

#include "base/text.h"

struct helper;

/* Starts it with `input` to read, and a limit on its time unless that is 0. NULL, with errno set,
 * if it cannot. */
struct helper *spawn_start(const char *const *command, const char *input, unsigned seconds);
/* Appends what it prints, until it ends. Returns 0, ETIMEDOUT, or why it could not run. */
int spawn_read(struct helper *helper, struct text *output);
/* Takes a helper, kills it if it is still running, and frees it. */
void spawn_end(void *helper);

/* All three. Returns 0 or an error number. */
int spawn_and_wait(const char *const *command, const char *input, unsigned seconds,
                   struct text *output);
