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

const char *advice_to_build_for(struct pool *pool, unsigned capability)
{
    /* The first row that is not above the capability counts. */
    static const struct {
        unsigned capability;
        const char *toolkit;
    } toolkits[] = {
        {121, "CUDA 12.9 or newer"},
        {120, "CUDA 12.8 or newer"},
        {110, "CUDA 13 or newer"},
        {103, "CUDA 12.9 or newer"},
        {100, "CUDA 12.8 or newer"},
        {89, "CUDA 11.8 or newer"},
        {87, "CUDA 11.4 or newer"},
        {86, "CUDA 11.1 or newer"},
        {80, "CUDA 11 or newer"},
        {75, "CUDA 10 or newer"},
        {50, "CUDA 12 or older: later toolkits have dropped this GPU"},
        {35, "CUDA 11 or older: later toolkits have dropped this GPU"},
        {30, "CUDA 10 or older: later toolkits have dropped this GPU"},
        {0, "CUDA 8 or older: later toolkits have dropped this GPU"},
    };
    size_t row = 0;
    while (toolkits[row].capability > capability)
        row++;
    return pool_printf(pool, "Build it with -gencode arch=compute_%u,code=sm_%u, using %s.",
                       capability, capability, toolkits[row].toolkit);
}
