/* The options that a program is built with. */
#pragma once

#include "base/arena.h"

/* Splits at spaces outside quotes. -D, -U and -I are joined to their values, as in "-DN=4". */
struct strings options_split(struct arena *arena, const char *options);
const char *options_join(struct arena *arena, struct strings options);

/* The text after the "=" if `option` defines this macro; otherwise NULL. */
const char *option_value(const char *option, const char *macro);
/* The last -cl-std option, or NULL. */
const char *options_standard(struct strings options);
/* The -D and -U options as directives. Fails on an option whose effect on the source is unknown. */
const char *options_as_directives(struct arena *arena, struct strings options);
