#include "common/pool.h"

struct kept {
    void *thing;
    GDestroyNotify release;
};

struct pool {
    GArray *kept;
    GStringChunk *strings;
};

struct pool *pool_new(void)
{
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){g_array_new(FALSE, FALSE, sizeof(struct kept)), g_string_chunk_new(4096)};
    return pool;
}

void pool_free(struct pool *pool)
{
    for (guint i = pool->kept->len; i-- > 0;) {
        struct kept kept = g_array_index(pool->kept, struct kept, i);
        kept.release(kept.thing);
    }
    g_array_unref(pool->kept);
    g_string_chunk_free(pool->strings);
    g_free(pool);
}

void *pool_keep(struct pool *pool, void *thing, GDestroyNotify release)
{
    struct kept kept = {thing, release};
    if (thing)
        g_array_append_val(pool->kept, kept);
    return thing;
}

GPtrArray *pool_list(struct pool *pool)
{
    return pool_keep(pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *pool_table(struct pool *pool)
{
    return pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal),
                     (GDestroyNotify)g_hash_table_unref);
}

const char *pool_string(struct pool *pool, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(pool->strings, repaired ? repaired : text);
}

const char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pool_string(pool, text);
}
