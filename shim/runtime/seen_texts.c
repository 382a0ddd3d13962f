#include "runtime/seen_texts.h"

#include "base/hash.h"

enum {
    SETS = 512,
    WAYS = 8,
};

static uint64_t hashes[SETS][WAYS];

bool seen_texts_add(const char *text)
{
    uint64_t hash = hash_string(0, text);
    uint64_t *set = hashes[hash % SETS];
    uint64_t mark = hash | 1;
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&set[way], &found, mark, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
        if (found == mark)
            return false;
    }
    STORE(set[hash / SETS % WAYS], mark);
    return true;
}

void seen_texts_clear(void)
{
    memset(hashes, 0, sizeof hashes);
}
