/* A 64-bit hash. Fingerprints in rule files depend on it, so its values must never change. */
#pragma once

#include "base/base.h"

/* 2 to the 64, divided by the golden ratio. */
#define HASH_MULTIPLIER 0x9E3779B97F4A7C15ULL

static inline uint64_t hash_mix(uint64_t hash, uint64_t bits)
{
    hash = (hash ^ bits) * HASH_MULTIPLIER;
    return hash ^ (hash >> 29);
}

/* For tables in memory, so this one may change. */
static inline uint64_t hash_pointer(const void *pointer)
{
    return hash_mix(0, (uintptr_t)pointer);
}

/* Continues `hash` over `size` bytes. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t bits;
    hash = hash_mix(hash, size);
    for (; size >= sizeof bits; size -= sizeof bits, bytes += sizeof bits) {
        memcpy(&bits, bytes, sizeof bits);
        hash = hash_mix(hash, bits);
    }
    for (bits = 0; size > 0; size--)
        bits = bits << 8 | bytes[size - 1];
    return hash_mix(hash_mix(hash, bits), 0);
}

static inline uint64_t hash_string(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}
