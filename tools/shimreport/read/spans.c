#include "shimreport/read/spans.h"

GArray *spans_new(struct pool *pool)
{
    return pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(struct span)),
                     (GDestroyNotify)g_array_unref);
}

void spans_add(GArray *spans, uint64_t start, uint64_t end, const void *value)
{
    struct span span = {start, end, value};
    /* The linker leaves code that it has dropped at address 0. */
    if (start > 0 && end > start)
        g_array_append_val(spans, span);
}

static int by_start(const void *a, const void *b)
{
    return -LARGER_FIRST(((const struct span *)a)->start, ((const struct span *)b)->start);
}

void spans_sort(GArray *spans)
{
    g_array_sort(spans, by_start);
}

const void *spans_find(const GArray *spans, uint64_t address)
{
    size_t low = 0;
    for (size_t high = spans->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(spans, struct span, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct span *span = low > 0 ? &g_array_index(spans, struct span, low - 1) : NULL;
    return span && address < span->end ? span->value : NULL;
}
