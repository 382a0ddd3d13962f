/* The private folder of captures, beside the trace. */
#pragma once

#include "base/text.h"

/* The end of a file's name until it is whole enough to read. */
#define CAPTURE_PART_SUFFIX ".part"

/* A descriptor of the folder, which is made if need be. Otherwise -1, and capturing has stopped. */
int capture_folder_open(void);
/* A new file that only the user can read, or -1 with errno set. */
int capture_folder_create(int folder, const char *name);
/* Stops capturing, and says why, once. */
void capture_folder_fail(const char *reason);
