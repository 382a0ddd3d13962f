/* Keeps the cache on disk within GPUSHIM_CACHE_SIZE, by removing the least recently used. */
#pragma once

#include "base/base.h"

/* Whether an entry of this size is small enough to keep at all. */
bool cache_can_hold(uint64_t size);
void cache_note_use(const char *path);
/* Counts a new entry, and evicts older ones from its folder if the cache has become too large. */
void cache_note_store(const char *path, uint64_t size);
