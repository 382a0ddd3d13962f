/* Reads a capture, and does all with it that needs no device. */
#include "base/hash.h"
#include "formats/capture_file.h"
#include "fuzz/fuzz.h"
#include "shimreport/replay/export_tables.h"
#include "shimreport/replay/traits.h"

struct input {
    struct pool *pool;
    struct arena *arena;
    uint8_t *data;
    size_t size;
};

/* The value of the item at `*at`, which moves past it. NULL if it does not end by `end`. */
static uint8_t *next_item(uint8_t **at, const uint8_t *end, struct capture_item *head)
{
    if ((size_t)(end - *at) < sizeof *head)
        return NULL;
    memcpy(head, *at, sizeof *head);
    uint8_t *value = *at + sizeof *head;
    if (head->size >= (size_t)(end - value) || capture_padded(head->size) > (size_t)(end - value))
        return NULL;
    *at = value + capture_padded(head->size);
    return value;
}

static void seal_record(struct capture_item record, uint8_t *fields)
{
    const uint8_t *end = fields + record.size;
    uint64_t checksum = hash_bytes(0, &record, sizeof record);
    struct capture_item field;
    for (uint8_t *value; (value = next_item(&fields, end, &field));) {
        if (field.number == CAPTURE_CHECKSUM_FIELD && field.size == sizeof checksum)
            memcpy(value, &checksum, sizeof checksum);
        checksum = hash_bytes(hash_bytes(checksum, &field, sizeof field), value, field.size);
    }
}

/* Mends the header and the checksums, which would otherwise stop nearly every mutation. */
static void seal(uint8_t *data, size_t size)
{
    struct capture_file_header header = capture_file_header(size);
    if (size < sizeof header)
        return;
    memcpy(data, &header, sizeof header);
    uint8_t *at = data + sizeof header;
    struct capture_item record;
    for (uint8_t *fields; (fields = next_item(&at, data + size, &record));)
        seal_record(record, fields);
}

static const char *no_compiler(G_GNUC_UNUSED struct arena *arena, G_GNUC_UNUSED const char *probe,
                               G_GNUC_UNUSED void *context)
{
    return NULL;
}

/* The memory from before the launch stands in for a device's output. */
static void compare_outputs(struct pool *pool, const struct capture *capture, struct check *check)
{
    struct version_parts parts = version_parts(pool, capture, VERSION_ORIGINAL);
    struct traits traits =
        traits_of(pool, parts.units[0].text, parts.units[0].options, capture->launch->kernel,
                  (struct compiler){.kernels_of = no_compiler});
    contents before = contents_before(pool, capture);
    check->regions = regions_of(pool, capture, traits.types);
    check->reference = (struct comparison){before, before, .actual = contents_after(pool, capture)};
    struct mismatch mismatch = regions_compare(pool, check->regions, &check->reference);
    if (mismatch.region)
        mismatch_text(pool, &mismatch, "before", "after");
}

static void read_and_use(void *context)
{
    const struct input *input = context;
    struct pool *pool = input->pool;
    const struct capture *capture = capture_read(input->arena, input->data, input->size);
    saved_title(pool, capture);
    saved_failure(pool, capture);
    if (capture->obstacles.count > 0)
        return;
    struct check check = {0};
    if (capture->launch && saved_has_output(capture))
        compare_outputs(pool, capture, &check);
    struct export export = {pool, capture, version_parts(pool, capture, VERSION_REPAIRED), &check,
                            .files = pool_list(pool)};
    g_autoptr(GString) code = g_string_new(NULL);
    export_write_tables(&export, code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pool *pool = pool_new();
    struct input input = {pool, arena_in(pool), pool_keep(pool, g_malloc(size + !size), g_free),
                          size};
    memcpy(input.data, data, size);
    if (!arena_try(input.arena, read_and_use, &input)) {
        seal(input.data, size);
        arena_try(input.arena, read_and_use, &input);
    }
    pool_free(pool);
    return 0;
}
