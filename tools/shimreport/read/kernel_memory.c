/*
 * Three sources, none of which needs root:
 * - DRM drivers describe each open descriptor in /proc/PID/fdinfo; see drm-usage-stats.rst in
 *   Linux's documentation. Duplicated descriptors describe the same client, which counts once.
 * - Qualcomm's kgsl has a folder of byte counts for each process.
 * - /proc/meminfo has the contiguous memory (CMA) of the whole machine, from which small boards
 *   take their GPU's buffers.
 */
#include "shimreport/read/kernel_memory.h"

#include "base/files.h"
#include "base/typed.h"
#include "shimreport/read/live.h"

/* The "key: value" lines of a file. It is empty if the file cannot be read. */
static GHashTable *read_fields(const char *path)
{
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    SCOPED_TEXT(contents);
    file_read(path, &contents, NULL);
    g_auto(GStrv) lines = g_strsplit(text_string(&contents), "\n", 0);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (colon)
            g_hash_table_insert(fields, g_strndup(*line, (gsize)(colon - *line)),
                                g_strdup(typed_trim(colon + 1)));
    }
    return fields;
}

static const char *field(GHashTable *fields, const char *key)
{
    const char *value = g_hash_table_lookup(fields, key);
    return value ? value : "";
}

/* A region counts by the first of these that it has. The last two leave out what is swapped out. */
static const char *const region_keys[] = {"drm-total-", "drm-resident-", "drm-memory-"};

static bool is_best_count_of_a_region(GHashTable *fields, const char *key)
{
    size_t rank = 0;
    while (rank < COUNT_OF(region_keys) && !starts_with(key, region_keys[rank]))
        rank++;
    if (rank == COUNT_OF(region_keys) || starts_with(key, "drm-total-cycles-"))
        return false;
    for (size_t better = 0; better < rank; better++) {
        g_autofree char *other =
            g_strconcat(region_keys[better], key + strlen(region_keys[rank]), NULL);
        if (g_hash_table_contains(fields, other))
            return false;
    }
    return true;
}

/* Returns whether `text` is a size. */
static bool add_size(const char *text, uint64_t *sum)
{
    uint64_t bytes;
    bool is_size = typed_size(text, &bytes);
    *sum += is_size ? MIN(bytes, INT64_MAX - *sum) : 0;
    return is_size;
}

static void add_source(struct pool *pool, struct kernel_memory *memory, const char *source)
{
    if (!memory->source)
        memory->source = pool_string(pool, source);
    else if (!strstr(memory->source, source))
        memory->source = pool_printf(pool, "%s and %s", memory->source, source);
}

static void read_drm(struct pool *pool, const char *folder, struct kernel_memory *memory)
{
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    g_autoptr(GHashTable) clients = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GHashTable) fields = read_fields(path);
        const char *driver = field(fields, "drm-driver");
        /* An id may be unique only within its device. */
        if (!*driver || !g_hash_table_add(clients, g_strjoin(" ", driver, field(fields, "drm-pdev"),
                                                             field(fields, "drm-client-id"), NULL)))
            continue;
        g_autofree gpointer *keys = g_hash_table_get_keys_as_array(fields, NULL);
        for (gpointer *key = keys; *key; key++) {
            if (is_best_count_of_a_region(fields, *key) &&
                add_size(field(fields, *key), &memory->bytes))
                add_source(pool, memory, driver);
        }
    }
}

static void read_kgsl(struct pool *pool, const char *folder, struct kernel_memory *memory)
{
    /* What the driver allocated, the program's own pages, and imported buffers. */
    static const char *const kinds[] = {"kernel", "user", "ion"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        g_autofree char *path = g_build_filename(folder, kinds[i], NULL);
        SCOPED_TEXT(count);
        if (file_read(path, &count, NULL) && count.data &&
            add_size(typed_trim(count.data), &memory->bytes))
            add_source(pool, memory, "kgsl");
    }
}

static void read_cma(const char *path, struct kernel_memory *memory)
{
    g_autoptr(GHashTable) fields = read_fields(path);
    uint64_t available = 0;
    if (add_size(field(fields, "CmaFree"), &available))
        add_size(field(fields, "CmaTotal"), &memory->cma_bytes);
    memory->cma_used_bytes = memory->cma_bytes - MIN(available, memory->cma_bytes);
}

void kernel_memory_read(struct pool *pool, const char *root, struct process *process)
{
    root = root ? root : "";
    unsigned pid = live_pid_of(process->path, process->pid);
    if (pid) {
        read_drm(pool, pool_printf(pool, "%s/proc/%u/fdinfo", root, pid), &process->kernel);
        read_kgsl(pool, pool_printf(pool, "%s/sys/class/kgsl/kgsl/proc/%u", root, pid),
                  &process->kernel);
    }
    read_cma(pool_printf(pool, "%s/proc/meminfo", root), &process->kernel);
}
