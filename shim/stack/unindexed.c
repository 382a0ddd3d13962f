/*
 * Nothing in memory says where the section is, so it is found by how it starts: with a common
 * entry. The entries follow each other, each with its length in front. That of a function goes on
 * with the distance back to a common entry, and then the function's start and size.
 */
#include "stack/unindexed.h"

#include "base/base.h"

struct entry_head {
    uint32_t length;
    uint32_t distance; /* 0 in a common entry */
    int32_t start;     /* relative to this field */
    uint32_t size;
};

/* Stops at the first thing that is not an entry, as it may have begun in other data. */
static const uint8_t *search_entries(const uint8_t *first, const uint8_t *end, uintptr_t address)
{
    struct entry_head head;
    for (const uint8_t *at = first; (size_t)(end - at) >= sizeof head;
         at += sizeof head.length + head.length) {
        memcpy(&head, at, sizeof head);
        if (head.length < sizeof head - sizeof head.length ||
            head.length > (size_t)(end - at) - sizeof head.length ||
            head.distance > (size_t)(at - first) + sizeof head.length)
            return NULL;
        uintptr_t start =
            (uintptr_t)at + offsetof(struct entry_head, start) + (uintptr_t)head.start;
        if (head.distance && address - start < head.size)
            return at;
    }
    return NULL;
}

static const uint8_t *search_segment(const uint8_t *at, const uint8_t *end, uintptr_t address)
{
    /* After its length, a common entry has no distance, version 1 and an augmentation. */
    static const uint8_t mark[] = {0, 0, 0, 0, 1, 'z'};
    const size_t before_mark = offsetof(struct entry_head, distance);
    const uint8_t *entry = NULL;
    for (at += before_mark; !entry && at < end; at++) {
        at = memmem(at, (size_t)(end - at), mark, sizeof mark);
        if (!at)
            break;
        entry = search_entries(at - before_mark, end, address);
    }
    return entry;
}

const uint8_t *unindexed_entry(const struct module *module, uintptr_t address)
{
    const uint8_t *entry = NULL;
    for (size_t i = 0; !entry && i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        const uint8_t *start = (const uint8_t *)(module->bias + header->p_vaddr);
        if (header->p_type == PT_LOAD && (header->p_flags & (PF_R | PF_W)) == PF_R)
            entry = search_segment(start, start + header->p_filesz, address);
    }
    return entry;
}
