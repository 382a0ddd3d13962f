/* Turns the model of a record into bytes. Fields that hold nothing are left out. */
#include "base/hash.h"
#include "formats/capture_file.h"
#include "formats/trace.h" /* which refuses a big-endian machine */

const struct capture_field capture_fields[] = {
#define FIELD(record, model, number, type, member) \
    {CAPTURE_RECORD_##record, number, CAPTURE_FIELD_##type, offsetof(struct model, member)},
#include "formats/capture_fields.def"
#undef FIELD
    {0},
};

static const unsigned char zeros[3 * sizeof(uint64_t)];

struct capture_file_header capture_file_header(uint64_t size)
{
    struct capture_file_header header = {.version = CAPTURE_VERSION, .size = size};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    header.checksum = hash_bytes(0, &header, offsetof(struct capture_file_header, checksum));
    return header;
}

/* Its `data` is NULL if the field is to be left out. */
static struct capture_bytes value_of(const struct capture_field *field, const void *model)
{
    const void *member = (const char *)model + field->offset;
    if (field->type == CAPTURE_FIELD_BYTES)
        return *(const struct capture_bytes *)member;
    if (field->type == CAPTURE_FIELD_TEXT) {
        const char *text = *(const char *const *)member;
        return (struct capture_bytes){(const unsigned char *)text, text ? strlen(text) : 0};
    }
    size_t size = (field->type == CAPTURE_FIELD_SIZES ? 3 : 1) * sizeof(uint64_t);
    return (struct capture_bytes){memcmp(member, zeros, size) != 0 ? member : NULL, size};
}

static uint64_t item_size(uint64_t value_size)
{
    return sizeof(struct capture_item) + capture_padded(value_size);
}

static uint64_t size_of_fields(enum capture_record record, const void *model)
{
    uint64_t size = item_size(sizeof(uint64_t));
    for (const struct capture_field *field = capture_fields; field->record; field++) {
        if (field->record == record && value_of(field, model).data)
            size += item_size(value_of(field, model).size);
    }
    return size;
}

uint64_t capture_record_size(enum capture_record record, const void *model)
{
    return item_size(size_of_fields(record, model));
}

static void write_field(struct capture_item head, const void *value, capture_sink *sink,
                        void *context)
{
    sink(context, &head, sizeof head);
    sink(context, value, (size_t)head.size);
    sink(context, zeros, (size_t)(capture_padded(head.size) - head.size));
}

void capture_write_record(enum capture_record record, const void *model, capture_sink *sink,
                          void *context)
{
    struct capture_item head = {record, size_of_fields(record, model)};
    uint64_t checksum = hash_bytes(0, &head, sizeof head);
    sink(context, &head, sizeof head);
    for (const struct capture_field *field = capture_fields; field->record; field++) {
        if (field->record != record)
            continue;
        struct capture_bytes value = value_of(field, model);
        if (!value.data)
            continue;
        head = (struct capture_item){field->number, value.size};
        checksum = hash_bytes(checksum, &head, sizeof head);
        checksum = hash_bytes(checksum, value.data, (size_t)value.size);
        write_field(head, value.data, sink, context);
    }
    write_field((struct capture_item){CAPTURE_CHECKSUM_FIELD, sizeof checksum}, &checksum, sink,
                context);
    sink(context, zeros, sizeof(uint64_t));
}
