/* A checksummed store under $XDG_CACHE_HOME/gpushim. Any problem with it is just a miss. */
#pragma once

#include "base/text.h"

/* `key` holds everything that the value depends on. It is stored too, and compared in full. */
bool cache_load(const char *kind, const struct text *key, struct text *value);
/* Returns whether it is stored. */
bool cache_store(const char *kind, const struct text *key, const struct text *value);
bool cache_is_writable(void);
/* Appends the path of an entry, and makes its folder if asked. False if that is not safe to use. */
bool cache_path(struct text *path, const char *kind, const struct text *key, bool create);
