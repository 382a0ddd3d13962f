/* Turns a file into the model, trusting none of it. capture_check.c then checks what it says. */
#include "base/hash.h"
#include "formats/capture_check.h"
#include "formats/capture_file.h"

#include <inttypes.h>

struct reading {
    struct arena *arena;
    const unsigned char *file;
    struct capture *capture;
    CAPTURE_LIST(struct capture_contents) contents;
};

/* What is left of the file, or of a record. */
struct span {
    const unsigned char *data;
    size_t size;
};

struct item {
    struct capture_item head;
    struct span value;
};

_Noreturn static void fail_damaged(const struct reading *work, const unsigned char *where)
{
    arena_fail(work->arena, "it is damaged, near byte %zu", (size_t)(where - work->file));
}

static struct item take_item(const struct reading *work, struct span *rest)
{
    struct item item;
    if (rest->size < sizeof item.head)
        fail_damaged(work, rest->data);
    memcpy(&item.head, rest->data, sizeof item.head);
    size_t room = rest->size - sizeof item.head;
    if (item.head.size >= room || capture_padded(item.head.size) > room)
        fail_damaged(work, rest->data);
    item.value = (struct span){rest->data + sizeof item.head, (size_t)item.head.size};
    size_t padded = (size_t)capture_padded(item.head.size);
    for (size_t i = item.value.size; i < padded; i++) {
        if (item.value.data[i] != 0)
            fail_damaged(work, rest->data);
    }
    *rest = (struct span){item.value.data + padded, room - padded};
    return item;
}

/* Returns the record's fields, without the checksum. */
static struct span check_record(const struct reading *work, struct item record)
{
    uint64_t checksum = hash_bytes(0, &record.head, sizeof record.head);
    struct span rest = record.value;
    for (;;) {
        struct span fields = {record.value.data, record.value.size - rest.size};
        struct item field = take_item(work, &rest);
        if (field.head.number == CAPTURE_CHECKSUM_FIELD) {
            if (rest.size > 0 || field.value.size != sizeof checksum ||
                memcmp(field.value.data, &checksum, sizeof checksum) != 0)
                fail_damaged(work, record.value.data);
            return fields;
        }
        checksum = hash_bytes(checksum, &field.head, sizeof field.head);
        checksum = hash_bytes(checksum, field.value.data, field.value.size);
    }
}

static void skip_unknown(const struct reading *work, struct item item)
{
    if (item.head.number & CAPTURE_ESSENTIAL)
        arena_fail(work->arena, "it holds something that needs a newer shimreport");
}

static void store(const struct reading *work, const struct capture_field *field, struct span value,
                  void *model)
{
    void *member = (char *)model + field->offset;
    size_t numbers = field->type == CAPTURE_FIELD_SIZES ? 3 : 1;
    if (field->type == CAPTURE_FIELD_BYTES)
        *(struct capture_bytes *)member = (struct capture_bytes){value.data, value.size};
    else if (field->type == CAPTURE_FIELD_TEXT && !memchr(value.data, 0, value.size))
        *(const char **)member = (const char *)value.data;
    else if (field->type != CAPTURE_FIELD_TEXT && value.size == numbers * sizeof(uint64_t))
        memcpy(member, value.data, value.size);
    else
        fail_damaged(work, value.data);
}

#define NEW_ONE(pointer) ((pointer) = arena_alloc(work->arena, sizeof *(pointer)))
#define NEW_IN(list)                                                                           \
    ((list).items = arena_grow(work->arena, (list).items, (list).count, sizeof *(list).items), \
     &(list).items[(list).count++])

/* The zeroed struct that a record fills in. NULL for an unknown record. */
static void *new_model(struct reading *work, uint64_t record)
{
    struct capture *capture = work->capture;
    switch (record) {
    case CAPTURE_RECORD_ORIGIN:
        return NEW_ONE(capture->origin);
    case CAPTURE_RECORD_DEVICE:
        return NEW_ONE(capture->device);
    case CAPTURE_RECORD_UNIT:
        return NEW_IN(capture->units);
    case CAPTURE_RECORD_HEADER:
        return NEW_IN(capture->headers);
    case CAPTURE_RECORD_LINK:
        return NEW_ONE(capture->link);
    case CAPTURE_RECORD_LAUNCH:
        return NEW_ONE(capture->launch);
    case CAPTURE_RECORD_REPAIR:
        return NEW_ONE(capture->repair);
    case CAPTURE_RECORD_MEMORY:
        return NEW_IN(capture->memory);
    case CAPTURE_RECORD_ARGUMENT:
        return NEW_IN(capture->arguments);
    case CAPTURE_RECORD_CONTENTS:
        return NEW_IN(work->contents);
    case CAPTURE_RECORD_OBSTACLE:
        return NEW_IN(capture->obstacles);
    case CAPTURE_RECORD_OUTCOME:
        return NEW_ONE(capture->outcome);
    default:
        return NULL;
    }
}

static void read_record(struct reading *work, struct item record)
{
    struct span rest = check_record(work, record);
    void *model = new_model(work, record.head.number);
    if (!model)
        skip_unknown(work, record);
    while (model && rest.size > 0) {
        struct item item = take_item(work, &rest);
        const struct capture_field *field = capture_fields;
        while (field->record &&
               !(field->record == record.head.number && field->number == item.head.number))
            field++;
        if (field->record)
            store(work, field, item.value, model);
        else
            skip_unknown(work, item);
    }
}

static struct span read_header(const struct reading *work, size_t size)
{
    struct capture_file_header header = {0};
    if (size == 0)
        arena_fail(work->arena, "it is empty");
    memcpy(&header, work->file, MIN(size, sizeof header));
    if (memcmp(header.magic, CAPTURE_MAGIC, MIN(size, sizeof header.magic)) != 0)
        arena_fail(work->arena, "it is not a gpushim capture");
    if (size < sizeof header)
        arena_fail(work->arena, "it is cut short, at %zu bytes", size);
    if (header.version > CAPTURE_VERSION)
        arena_fail(work->arena, "it has format %" PRIu64 ", which needs a newer shimreport",
                   header.version);
    struct capture_file_header right = capture_file_header(header.size);
    if (memcmp(&header, &right, sizeof header) != 0 || header.size < sizeof header)
        fail_damaged(work, work->file);
    if (header.size > size)
        arena_fail(work->arena, "it is cut short, at %zu of %" PRIu64 " bytes", size, header.size);
    return (struct span){work->file + sizeof header, (size_t)header.size - sizeof header};
}

/* Contents may be there in part, if reading them from the device was given up. */
static void attach_contents(const struct reading *work)
{
    const struct capture *capture = work->capture;
    bool has_after = capture->outcome && !capture->outcome->why_no_after;
    for (size_t i = 0; i < work->contents.count; i++) {
        const struct capture_contents *contents = &work->contents.items[i];
        if (contents->memory >= capture->memory.count)
            arena_fail(work->arena, "it is damaged: it has contents for memory that it lacks");
        struct capture_memory *memory = &capture->memory.items[contents->memory];
        if (!contents->is_after)
            memory->before = contents->data;
        else if (has_after)
            memory->after = contents->data;
    }
}

struct capture *capture_read(struct arena *arena, const void *data, size_t size)
{
    struct reading work = {arena, data, .capture = arena_alloc(arena, sizeof *work.capture)};
    struct span rest = read_header(&work, size);
    while (rest.size > 0)
        read_record(&work, take_item(&work, &rest));
    attach_contents(&work);
    capture_check(arena, work.capture);
    return work.capture;
}
