/* Remembers recent texts in a table of fixed size, so that a line on stderr is printed once. */
#pragma once

#include "base/base.h"

/* Whether the text is new. After some thousands of others, an old one may seem new again. */
bool seen_texts_add(const char *text);
/* For a forked child, which has no other thread. */
void seen_texts_clear(void);
