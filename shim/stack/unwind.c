/*
 * For each address, the unwind tables are boiled down to a step: where the caller's stack pointer,
 * return address and frame pointer are. The pc cache keeps the steps, and a cursor takes them.
 */
#include "stack/unwind.h"

void unwind(struct pc_cache *cache, struct registers start, struct walk *walk)
{
    struct cursor cursor = cursor_at(start, walk->reads, MAX_READS);
    uintptr_t address;
    walk->count = 0;
    do {
        address = cursor_address(&cursor);
        walk->calls[walk->count++] = address;
    } while (walk->count < MAX_NATIVE_FRAMES &&
             cursor_step(&cursor, &pc_cache_find(cache, address)->step));
    walk->read_count = cursor.read_count;
}
