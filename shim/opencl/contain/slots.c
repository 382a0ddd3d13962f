/*
 * A handle is an address in a range that is reserved and never accessible, so no object of a driver
 * can have it. Its position there is the index of its slot. Each range is twice the last.
 *
 * Slots come in pages, and a page belongs to one site. Once every slot of a page is a contained
 * event, and all are equal, one copy stands for the page. So a plain leak costs next to nothing.
 */
#include "opencl/contain/slots.h"

#include "runtime/own_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE_SLOTS = 1024,
    FIRST_RANGE_SLOTS = 64 * PAGE_SLOTS,
    /* A 32-bit process has no addresses to spare for alignment. */
    STRIDE = sizeof(void *) > 4 ? 8 : 1,
    MOST_RANGES = sizeof(void *) > 4 ? 16 : 13,
};

_Static_assert(sizeof(struct slot) == 12, "the manual gives the cost of a contained event");

struct page {
    struct slot *slots; /* NULL while they all equal `each` */
    struct slot_pool *pool;
    struct slot each;
    uint32_t contained;
};

static char *ranges[MOST_RANGES];
static _Atomic unsigned range_count;
static struct page *pages;
static uint32_t page_count;

static size_t slots_in_range(unsigned range)
{
    return (size_t)FIRST_RANGE_SLOTS << range;
}

static size_t first_of_range(unsigned range)
{
    return slots_in_range(range) - FIRST_RANGE_SLOTS;
}

/* SIZE_MAX for any other address. */
static size_t index_of(const void *handle)
{
    for (unsigned range = range_count; range-- > 0;) {
        uintptr_t offset = (uintptr_t)handle - (uintptr_t)ranges[range];
        if (offset < slots_in_range(range) * STRIDE && offset % STRIDE == 0)
            return first_of_range(range) + offset / STRIDE;
    }
    return SIZE_MAX;
}

static void *handle_at(size_t index)
{
    unsigned range = range_count - 1;
    while (index < first_of_range(range))
        range--;
    return ranges[range] + (index - first_of_range(range)) * STRIDE;
}

bool is_proxy(const void *handle)
{
    return index_of(handle) != SIZE_MAX;
}

static bool add_range(void)
{
    unsigned range = range_count;
    struct page *more = range < MOST_RANGES
                            ? realloc(pages, first_of_range(range + 1) / PAGE_SLOTS * sizeof *more)
                            : NULL;
    if (!more)
        return false;
    pages = more;
    ranges[range] = mmap(NULL, slots_in_range(range) * STRIDE, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    range_count += ranges[range] != MAP_FAILED;
    return range_count > range;
}

static bool expand(struct page *page)
{
    page->slots = malloc(PAGE_SLOTS * sizeof(struct slot));
    if (!page->slots)
        return false;
    own_memory_add(PAGE_SLOTS * sizeof(struct slot));
    for (size_t i = 0; i < PAGE_SLOTS; i++)
        page->slots[i] = page->each;
    return true;
}

static void collapse_if_uniform(struct page *page)
{
    if (page->contained < PAGE_SLOTS)
        return;
    struct slot first = page->slots[0];
    for (const struct slot *slot = page->slots; slot < page->slots + PAGE_SLOTS; slot++) {
        if (slot->references != first.references || slot->traits != first.traits ||
            slot->queue != first.queue)
            return;
    }
    page->each = first;
    free(page->slots);
    page->slots = NULL;
    own_memory_add(-(int64_t)(PAGE_SLOTS * sizeof(struct slot)));
}

static struct slot *slot_at(size_t index)
{
    return &pages[index / PAGE_SLOTS].slots[index % PAGE_SLOTS];
}

/* At the end of the list, so that a released handle stays invalid for as long as it can. */
static void list_as_free(struct slot_pool *pool, size_t index)
{
    *slot_at(index) = (struct slot){SLOT_IS_FREE, .next_free = 0};
    if (pool->first_free)
        slot_at(pool->last_free - 1)->next_free = (uint32_t)index + 1;
    else
        pool->first_free = (uint32_t)index + 1;
    pool->last_free = (uint32_t)index + 1;
}

static bool add_page(struct slot_pool *pool)
{
    size_t first = (size_t)page_count * PAGE_SLOTS;
    if (first == first_of_range(range_count) && !add_range())
        return false;
    pages[page_count] = (struct page){.pool = pool};
    if (!expand(&pages[page_count]))
        return false;
    page_count++;
    for (size_t i = 0; i < PAGE_SLOTS; i++)
        list_as_free(pool, first + i);
    return true;
}

void *slot_take(struct slot_pool *pool, struct proxy *record)
{
    if (!pool->first_free && !add_page(pool))
        return NULL;
    size_t index = pool->first_free - 1;
    pool->first_free = slot_at(index)->next_free;
    *slot_at(index) = (struct slot){SLOT_HAS_RECORD, .record = record};
    return handle_at(index);
}

struct slot_pool *slot_pool_of(const void *handle)
{
    size_t page = index_of(handle) / PAGE_SLOTS;
    return page < page_count ? pages[page].pool : NULL;
}

struct slot slot_read(const void *handle)
{
    if (!slot_pool_of(handle))
        return (struct slot){.references = SLOT_IS_FREE};
    size_t index = index_of(handle);
    const struct page *page = &pages[index / PAGE_SLOTS];
    return page->slots ? *slot_at(index) : page->each;
}

static bool is_contained(struct slot slot)
{
    return slot.references != SLOT_IS_FREE && slot.references != SLOT_HAS_RECORD;
}

bool slot_write(const void *handle, struct slot slot)
{
    size_t index = index_of(handle);
    struct page *page = &pages[index / PAGE_SLOTS];
    if (!page->slots && !expand(page))
        return false;
    page->contained += (uint32_t)is_contained(slot) - (uint32_t)is_contained(*slot_at(index));
    *slot_at(index) = slot;
    if (slot.references == SLOT_IS_FREE)
        list_as_free(page->pool, index);
    collapse_if_uniform(page);
    return true;
}
