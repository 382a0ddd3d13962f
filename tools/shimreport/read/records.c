#include "shimreport/read/records.h"

#include "shimreport/read/demangle.h"

void *reader_merge(struct reader *reader, GPtrArray *list, const char *key, const void *model,
                   size_t size)
{
    void *entry = g_hash_table_lookup(reader->entries, key);
    if (!entry) {
        entry = pool_keep(reader->report->pool, g_memdup2(model, size), g_free);
        g_hash_table_insert(reader->entries, (char *)key, entry);
        g_ptr_array_add(list, entry);
    }
    return entry;
}

const char *reader_text(const struct reader *reader, trace_ref ref)
{
    return pool_string(reader->report->pool, trace_string(reader->trace, ref));
}

const char *reader_name(const struct reader *reader, trace_ref ref)
{
    const char *found = demangle(reader->report->pool, trace_string(reader->trace, ref));
    return found ? found : "?";
}
