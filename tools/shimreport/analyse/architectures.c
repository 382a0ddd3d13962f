#include "shimreport/analyse/architectures.h"

#include "shimreport/read/gpu_codes.h"

enum {
    /* Linking adds a part with a cubin of about 1,400 bytes, and no kernel. */
    LINK_STUB_BYTES = 2000
};

struct coverage codes_coverage(const GArray *codes, unsigned capability)
{
    struct coverage real = {0};
    struct coverage stubs = {0};
    for (guint first = 0, end; first < codes->len; first = end) {
        const struct gpu_code *all = (const struct gpu_code *)codes->data;
        bool is_stub = true;
        bool runs[CODE_LTO + 1] = {0};
        for (end = first; end < codes->len && all[end].container == all[first].container; end++) {
            is_stub &= all[end].kind == CODE_CUBIN && all[end].size < LINK_STUB_BYTES;
            runs[all[end].kind] |= gpu_code_runs_on(&all[end], capability);
        }
        struct coverage *sum = is_stub ? &stubs : &real;
        sum->parts++;
        sum->runnable += runs[CODE_CUBIN] || runs[CODE_PTX];
        sum->by_ptx += !runs[CODE_CUBIN] && runs[CODE_PTX];
    }
    return real.parts > 0 ? real : stubs;
}

static int in_listing_order(const void *first, const void *second)
{
    const struct gpu_code *a = first;
    const struct gpu_code *b = second;
    if (a->kind != b->kind)
        return a->kind == CODE_CUBIN || b->kind == CODE_LTO ? -1 : 1;
    return a->capability != b->capability ? -LARGER_FIRST(a->capability, b->capability)
                                          : a->suffix - b->suffix;
}

GArray *codes_distinct(struct pool *pool, const GArray *codes)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)codes);
    GArray *distinct = gpu_codes_new(pool);
    g_array_sort(sorted, in_listing_order);
    for (guint i = 0; i < sorted->len; i++) {
        const struct gpu_code *code = &g_array_index(sorted, struct gpu_code, i);
        struct gpu_code *last =
            distinct->len ? &g_array_index(distinct, struct gpu_code, distinct->len - 1) : NULL;
        if (last && in_listing_order(last, code) == 0) {
            last->size += code->size;
            last->is_debug |= code->is_debug;
        } else {
            g_array_append_vals(distinct, code, 1);
        }
    }
    return distinct;
}

const char *codes_listed(struct pool *pool, const GArray *codes)
{
    const GArray *distinct = codes_distinct(pool, codes);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < distinct->len; i++) {
        char name[GPU_CODE_NAME];
        if (i > 0)
            g_string_append(list, i + 1 == distinct->len ? " and " : ", ");
        g_string_append(list, gpu_code_name(&g_array_index(distinct, struct gpu_code, i), name));
    }
    return pool_string(pool, list->str);
}

/* The toolkits that accept each architecture. `last` is NULL while the newest one does. */
static const struct architecture {
    unsigned capability;
    const char *first;
    const char *last;
} architectures[] = {
    {10, "1.0", "6.0"},  {11, "1.0", "6.5"},   {12, "2.0", "6.5"},    {13, "2.0", "6.5"},
    {20, "3.0", "8.0"},  {21, "3.2", "8.0"},   {30, "5.0", "10.2"},   {32, "6.0", "10.2"},
    {35, "5.0", "11.8"}, {37, "7.0", "11.8"},  {50, "6.5", "12.9"},   {52, "7.0", "12.9"},
    {53, "7.0", "12.9"}, {60, "8.0", "12.9"},  {61, "8.0", "12.9"},   {62, "8.0", "12.9"},
    {70, "9.0", "12.9"}, {72, "10.0", "12.9"}, {75, "10.0", NULL},    {80, "11.0", NULL},
    {86, "11.1", NULL},  {87, "11.4", NULL},   {88, "13.0", NULL},    {89, "11.8", NULL},
    {90, "11.8", NULL},  {100, "12.8", NULL},  {101, "12.8", "12.9"}, {103, "12.9", NULL},
    {110, "13.0", NULL}, {120, "12.8", NULL},  {121, "12.9", NULL},
};

const char *advice_to_build_for(struct pool *pool, unsigned capability)
{
    const struct architecture *row = &architectures[COUNT_OF(architectures) - 1];
    while (row > architectures && row->capability > capability)
        row--;
    /* 2.1 has machine code of its own, but no PTX. A GPU that is not listed can compile PTX. */
    unsigned ptx = row->capability == 21 ? 20 : row->capability;
    const char *code = row->capability == capability ? pool_printf(pool, "sm_%u", capability)
                                                     : pool_printf(pool, "compute_%u", ptx);
    const char *toolkits = row->last ? pool_printf(pool, "%s to %s: later toolkits have dropped it",
                                                   row->first, row->last)
                                     : pool_printf(pool, "%s or newer", row->first);
    return pool_printf(pool, "Build it with -gencode arch=compute_%u,code=%s, using CUDA %s.%s",
                       ptx, code, toolkits,
                       gpu_is_tegra(capability)
                           ? " A Tegra runs no other GPU's machine code. Use the toolkit of its "
                             "own JetPack, since its driver may be too old for a newer one."
                           : "");
}
