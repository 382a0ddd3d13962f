/* Values as people type them, or paste them from a web page. Nothing here depends on the locale. */
#pragma once

#include "base/base.h"

/* The length of the space that `text` starts with, in ASCII or Unicode. 0 if there is none. */
size_t typed_space(const char *text);
/* Takes off the spaces round `text`, and any pair of quotes round it all. Returns `text`. */
char *typed_trim(char *text);

/* These take trimmed text, and return false if it is not what they read. */

/* on, yes, true or 1, and their opposites. */
bool typed_switch(const char *text, bool *value);
/* 20000, or in groups of three: 20,000 or 20_000. */
bool typed_number(const char *text, uint64_t *value);
/* 4096, 1.5G or 2 GB. K, M, G and T are powers of 1024, with or without B or iB. */
bool typed_size(const char *text, uint64_t *bytes);
