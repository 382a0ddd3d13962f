/* Parses a subcommand's options. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Takes the options out of the arguments, and frees the context. Prints an error if it returns
 * false. */
bool parse_options(GOptionContext *context, int *count, char ***arguments);
